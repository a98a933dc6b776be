#include "coordinator/server/intake.h"

#include <stdlib.h>

#include "common/memory.h"
#include "coordinator/server/depth.h"
#include "coordinator/server/judge.h"
#include "coordinator/server/repair.h"
#include "coordinator/store/builds.h"
#include "coordinator/store/coverage.h"
#include "coordinator/store/crashes.h"
#include "coordinator/store/damage.h"
#include "coordinator/store/holdings.h"
#include "coordinator/store/relatives.h"
#include "coordinator/store/results.h"
#include "coordinator/triage/recheck.h"
#include "coordinator/triage/sorting.h"

static void hold_known(const struct intake *intake, struct peer *worker, uint64_t input,
                       enum priority priority)
{
    struct result_row result;
    holdings_add(intake->store, input, worker->session.node->row);
    if (results_get(intake->store, input, &result))
        delivery_owe(intake->desk, worker, input);
    else if (priority != PRIORITY_ORDINARY)
        jobs_promote(intake->store, input, priority);
    if (priority == PRIORITY_WANTED)
        builds_note_wanted(intake->store, input);
}

static void pass_on_find(struct store *store, const struct input_message *find, uint64_t subject)
{
    store->facts.analyzer_finds++;
    if (find->outcome != OUTCOME_HANG)
        finds_add(store, &(struct find_row){.outcome = find->outcome,
                                            .subject = subject,
                                            .parent = corpus_find(store, &find->parent)});
}

/* Returns the input's id if it is new. */
static uint64_t take_queue_input(const struct intake *intake, struct peer *sender,
                                 const struct input_message *message, const struct digest *digest,
                                 const struct provenance *provenance)
{
    struct store *store = intake->store;
    bool is_held = sender->session.role == ROLE_WORKER;
    enum priority priority = message->wanted      ? PRIORITY_WANTED
                             : message->new_edges ? PRIORITY_NEW_EDGES
                                                  : PRIORITY_ORDINARY;
    store->facts.inputs_received++;
    uint64_t input = corpus_find(store, digest);
    if (input) {
        if (is_held)
            hold_known(intake, sender, input, priority);
        if (repair_take(store, (struct task){JOB_ANALYZE, input}, message->content))
            delivery_owe_mended(intake->desk, input, intake->shares_corpus);
        /* What crashed only a sanitizer build is a queue input to its host. */
        if (store->facts.jobs[PRIORITY_DAMAGED_CRASH])
            repair_take(store, (struct task){JOB_REPLAY, crashes_find(store, digest, OUTCOME_CRASH)},
                        message->content);
        return 0;
    }
    struct lineage lineage = {corpus_find(store, &message->parent), corpus_find(store, &message->untrimmed)};
    input = corpus_add(store, digest, message->content, lineage, provenance);
    jobs_add(store, (struct task){JOB_ANALYZE, input}, priority, 0);
    if (is_held)
        holdings_add(store, input, sender->session.node->row);
    if (message->wanted)
        builds_note_wanted(store, input);
    return input;
}

/* Returns the crash's id if it is new. */
static uint64_t take_crash(struct store *store, const struct input_message *message,
                           const struct digest *digest, const struct provenance *provenance)
{
    uint64_t added = crashes_add(store, digest, message->content, message->outcome, provenance);
    if (!added)
        repair_take(store, (struct task){JOB_REPLAY, crashes_find(store, digest, message->outcome)},
                    message->content);
    return added;
}

void intake_input(const struct intake *intake, struct peer *sender, const struct input_message *input)
{
    struct digest digest = digest_of(input->content);
    struct provenance provenance = {fleet_hello(sender->session.node)->name, input->instance, input->name,
                                    intake->unix_ms};
    if (sender->session.role == ROLE_ANALYZER && !*input->name)
        provenance.name = ANALYZER_FIND_NAME;
    uint64_t added = input->outcome == OUTCOME_OK
                         ? take_queue_input(intake, sender, input, &digest, &provenance)
                         : take_crash(intake->store, input, &digest, &provenance);
    if (added && sender->session.role == ROLE_ANALYZER)
        pass_on_find(intake->store, input, added);
}

void intake_holdings(const struct intake *intake, struct peer *worker, struct digest_list inputs, bool wanted)
{
    struct digest missing[MAX_DIGESTS_PER_MESSAGE];
    size_t missing_count = 0;
    for (size_t i = 0; i < inputs.count; i++) {
        uint64_t input = corpus_find(intake->store, &inputs.items[i]);
        if (input)
            hold_known(intake, worker, input, wanted ? PRIORITY_WANTED : PRIORITY_ORDINARY);
        if (!input || damage_is_set_aside(intake->store, (struct task){JOB_ANALYZE, input}))
            missing[missing_count++] = inputs.items[i];
    }
    if (missing_count)
        peers_send(intake->peers, worker,
                   &(struct message){.type = MESSAGE_MISSING, .digests = {missing, missing_count}});
}

/* Sets `rounds`, `stalls` and `is_unfamiliar` from what is stored. False if the result adds nothing to that.
 */
static bool follow_on(struct store *store, uint64_t input, struct bytes memo, struct result_row *result,
                      bool *is_background)
{
    struct result_row known = {0};
    *is_background = results_get(store, input, &known) && result_is_current(store, &known);
    result->is_unfamiliar |= known.is_unfamiliar;
    result->rounds = 1;
    if (!*is_background || known.search_version < result->search_version)
        return true;
    if (known.search_version > result->search_version || known.complete || known.job == result->job)
        return false;
    result->rounds += known.rounds;
    if (bytes_equal(known.relations, result->relations) && bytes_equal(results_memo(store, input), memo))
        result->stalls = known.stalls + 1;
    return true;
}

static void count_analysis(struct store_facts *facts, const struct analysis *analysis, bool is_background)
{
    facts->analyses++;
    facts->analysis_executions += analysis->executions;
    facts->analysis_microseconds += analysis->microseconds;
    facts->background_analyses += is_background;
    facts->background_microseconds += is_background ? analysis->microseconds : 0;
}

/* A fuzzer would have saved its own input as a crash or a hang; an added one has been through none. */
static void keep_if_added(struct store *store, uint64_t input, enum outcome outcome)
{
    struct listed_input listed;
    struct bytes content = corpus_content(store, input);
    if (content.data && corpus_describe(store, input, &listed) &&
        strcmp(listed.provenance.host, HOST_OF_ADDED) == 0)
        crashes_add(store, &listed.digest, content, outcome, &listed.provenance);
}

static void store_result(const struct intake *intake, uint64_t input, struct result_row *result,
                         const struct analysis *analysis)
{
    struct store *store = intake->store;
    bool is_background;
    if (!follow_on(store, input, analysis->memo, result, &is_background))
        return;
    struct result_row old;
    bool had_result = results_get(store, input, &old), had_relations = had_result && old.relations.size;
    if (results_put(store, input, result, analysis->edges, analysis->memo))
        delivery_owe_holders(intake->desk, input, had_relations ? OWED_CHANGED_RELATIONS : OWED_RELATIONS);
    count_analysis(&store->facts, analysis, is_background);

    struct input_row row = corpus_get(store, input);
    struct task task = {JOB_ANALYZE, input};
    bool is_seed = corpus_is_seed(store, input);
    enum priority priority;
    jobs_remove(store, task);
    if (depth_next_priority(result, is_seed, &priority))
        jobs_add(store, task, priority, depth_next_turn(result, is_seed));
    if (result->outcome != OUTCOME_OK) {
        keep_if_added(store, input, result->outcome);
        return;
    }
    uint64_t known_edges = store->facts.edges;
    coverage_add(store, input, row.size, analysis->edges, intake->unix_ms);
    if (intake->shares_corpus && store->facts.edges > known_edges)
        delivery_owe_new_edges(intake->desk, input, had_result, intake->unix_ms);
    struct bytes content = is_background ? (struct bytes){0} : corpus_content(store, input);
    if (content.data)
        relatives_index(store, input, content);
}

/* Sets the result's relations and their count. False if they are malformed. */
static bool take_relations(struct bytes packed, size_t input_size, struct result_row *result)
{
    struct relation *relations = must_alloc(packed.size / SLOT_BYTES + 1, sizeof *relations);
    size_t count;
    bool ok = relations_unpack(packed, input_size, relations, &count);
    result->field_count = relations_count_fields(relations, count);
    result->relations = count ? packed : (struct bytes){0};
    free(relations);
    return ok;
}

const char *intake_analysis(const struct intake *intake, const struct analysis *analysis,
                            uint64_t search_version)
{
    struct store *store = intake->store;
    uint64_t input = corpus_find(store, &analysis->input);
    struct result_row result = {
        .generation = store->facts.generation,
        .job = analysis->job,
        .outcome = analysis->outcome,
        .complete = analysis->complete || analysis->outcome != OUTCOME_OK,
        .is_unfamiliar = analysis->is_unfamiliar,
        .search_version = search_version,
        .executions = analysis->executions,
        .microseconds = analysis->microseconds,
    };
    /* Neither is the analyzer's fault: the build can change under a job, and a restore can lose its input. */
    if (input && digest_equal(&analysis->build, &store->build)) {
        if (!take_relations(analysis->relations, corpus_get(store, input).size, &result))
            return "analysis: relations are malformed or outside their input";
        store_result(intake, input, &result, analysis);
    }
    /* An analyzer tells each fact once, so it is taken even from a result that is of no use. */
    knowledge_merge(store->knowledge, analysis->knowledge);
    return NULL;
}

void intake_replay(const struct intake *intake, const struct peer *analyzer, struct task leased,
                   const struct replay *replay)
{
    if (!judge_includes(intake->store, analyzer))
        return;
    if (leased.kind == JOB_RECHECK)
        recheck_take_replay(intake->store, leased.subject, replay, intake->unix_ms);
    else if (leased.kind == JOB_MINIMIZE && replay->is_minimized)
        sorting_take_minimized(intake->store, leased.subject, replay);
    else if (!replay->is_minimized)
        sorting_take_replay(intake->store, replay);
}

void intake_sanitized(const struct intake *intake, const struct peer *analyzer, struct task leased,
                      const struct sanitized *answer)
{
    if (leased.kind == JOB_SANITIZE)
        sorting_take_sanitized(intake->store, leased.subject, answer,
                               fleet_hello(analyzer->session.node)->name, intake->unix_ms);
}
