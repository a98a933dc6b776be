#include "coordinator/server/pages.h"

#include "common/memory.h"
#include "coordinator/fleet.h"
#include "coordinator/store/corpus.h"
#include "coordinator/store/coverage.h"
#include "coordinator/store/holdings.h"
#include "coordinator/store/jobs.h"
#include "coordinator/store/results.h"

enum {
    PAGE_INPUTS = 256,
    PAGE_SCAN = 4096, /* inputs looked at for one page, most of which the worker may hold */
    UNDECIDED_INPUTS =
        4, /* so few are sent in any case, which spares a small fleet the wait for the next sync */
    SAMPLES_PER_PAGE = 16,
    UNANALYZED_SEEDS = 64,
};

/* A worker keeps the content only to graft from. Those of release 0.1.0 need it to check the relations. */
static bool needs_content(const struct page_writer *writer, size_t size, enum owed what)
{
    return !fleet_hello(writer->worker->session.node)->takes_sizes ||
           (what == OWED_RELATIONS && size <= MAX_DONOR_BYTES);
}

static void send_relations(const struct page_writer *writer, uint64_t input, enum owed what, bool sample)
{
    struct result_row result;
    struct input_row row = corpus_get(writer->store, input);
    if (!results_get(writer->store, input, &result) || (sample && row.size > MAX_DONOR_BYTES))
        return;
    struct relations_message relations = {
        .input = row.digest,
        .relations = result_relations_within(&result, row.size),
        .complete = result.complete,
        .sample = sample,
    };
    if (relations.relations.size && needs_content(writer, row.size, what)) {
        relations.content = corpus_content(writer->store, input);
        if (!relations.content.data)
            return;
    } else if (relations.relations.size) {
        relations.size = row.size;
    }
    if (!store_failed(writer->store))
        peers_send(writer->peers, writer->worker,
                   &(struct message){.type = MESSAGE_RELATIONS, .relations = relations});
}

static void send_shared(const struct page_writer *writer, uint64_t input, bool seed)
{
    struct delivery shared = {.content = corpus_content(writer->store, input), .seed = seed};
    if (shared.content.data)
        peers_send(writer->peers, writer->worker,
                   &(struct message){.type = MESSAGE_SHARED, .delivery = shared});
}

static void send_added(const struct page_writer *writer, uint64_t input)
{
    struct delivery find = {.content = corpus_content(writer->store, input)};
    if (find.content.data)
        peers_send(writer->peers, writer->worker, &(struct message){.type = MESSAGE_FIND, .delivery = find});
}

void send_owed_entry(const struct page_writer *writer, const struct outbox_row *entry)
{
    if (entry->what == OWED_ADDED)
        send_added(writer, entry->input);
    else if (entry->what == OWED_CONTENT)
        send_shared(writer, entry->input, false);
    else
        send_relations(writer, entry->input, entry->what, false);
}

struct fetched page_of_corpus(const struct page_writer *writer, uint64_t cursor,
                              const struct sharing *sharing)
{
    uint64_t newest = writer->store->facts.inputs;
    uint64_t last = !sharing || newest - sharing->decided <= UNDECIDED_INPUTS ? newest : sharing->decided;
    cursor = cursor < newest ? cursor : newest;
    for (int sent = 0, looked = 0;
         cursor < last && sent < PAGE_INPUTS && looked < PAGE_SCAN && peer_has_room(writer->worker);) {
        cursor++;
        if (sharing && cursor <= sharing->decided && !sharing_includes(sharing, cursor))
            continue;
        looked++;
        if (holdings_contain(writer->store, cursor, writer->node_row))
            continue;
        send_shared(writer, cursor, false);
        sent++;
    }
    return (struct fetched){.kind = FETCH_CORPUS, .cursor = cursor, .more = cursor < last};
}

static void choose_seeds(struct store *store, struct seed_list *seeds)
{
    free(seeds->inputs);
    *seeds = (struct seed_list){0};
    seeds->inputs = coverage_cover(store, &seeds->count);
    if (seeds->count == 0) {
        seeds->inputs = must_alloc(UNANALYZED_SEEDS, sizeof *seeds->inputs);
        for (; seeds->count < UNANALYZED_SEEDS && seeds->count < store->facts.inputs; seeds->count++)
            seeds->inputs[seeds->count] = seeds->count + 1;
    } else if (store->facts.unverified == 0) {
        /* The cover stands only for inputs whose edges are known. */
        uint64_t pending = jobs_oldest_pending(store);
        seeds->corpus_cursor = pending ? pending - 1 : store->facts.inputs;
    }
}

struct fetched page_of_seeds(const struct page_writer *writer, uint64_t cursor, struct seed_list *seeds)
{
    /* A cursor from an earlier session is a place in another list. */
    if (cursor == 0 || cursor >= seeds->count) {
        choose_seeds(writer->store, seeds);
        cursor = 0;
    }
    for (int sent = 0; cursor < seeds->count && sent < PAGE_INPUTS && peer_has_room(writer->worker); sent++)
        send_shared(writer, seeds->inputs[cursor++], true);
    return (struct fetched){FETCH_SEEDS, cursor, cursor < seeds->count, seeds->corpus_cursor};
}

struct fetched page_of_samples(const struct page_writer *writer, struct rng *rng)
{
    /* One from each equal stretch of the corpus, so that none comes twice. */
    uint64_t stretch = writer->store->facts.inputs / SAMPLES_PER_PAGE + 1, previous = 0;
    for (uint64_t i = 0; i < SAMPLES_PER_PAGE && peer_has_room(writer->worker); i++) {
        uint64_t input =
            results_next_with_relations(writer->store, 1 + i * stretch + rng_next(rng) % stretch);
        if (input > previous && !holdings_contain(writer->store, input, writer->node_row)) {
            send_relations(writer, input, OWED_RELATIONS, true);
            previous = input;
        }
    }
    return (struct fetched){.kind = FETCH_SAMPLE};
}
