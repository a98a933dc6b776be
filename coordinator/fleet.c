#include "coordinator/fleet.h"

#include <stdlib.h>
#include <string.h>

#include "common/log.h"
#include "common/memory.h"
#include "coordinator/store/holdings.h"
#include "coordinator/store/node_rows.h"

enum {
    FROZEN_AFTER_MS = 150000, /* afl-fuzz writes its statistics every minute */
    /* While it calibrates, only its log shows progress, and we have that only for fuzzers that we started. */
    OWN_START_FROZEN_AFTER_MS = 4 * 60000,
    OTHER_START_FROZEN_AFTER_MS = 30 * 60000,
    /* The mutator reports every second, but looks at the clock only now and then between executions. */
    SPEED_HOLDS_MS = 10000,
    LEAST_STEADY_SPEED = 30,
};

static void kept_clear(struct kept_message *kept)
{
    free(kept->frame);
    decoder_clear(&kept->decoder);
    memset(&kept->message, 0, sizeof kept->message);
    kept->frame = NULL;
    kept->size = 0;
}

static bool keep_frame(struct kept_message *kept, struct bytes frame)
{
    kept_clear(kept);
    kept->frame = must_copy(frame.data, frame.size);
    kept->size = frame.size;
    if (message_decode(&kept->decoder, (struct bytes){kept->frame, kept->size}, &kept->message) == DECODED_OK)
        return true;
    kept_clear(kept);
    return false;
}

static void keep(struct kept_message *kept, const struct message *message)
{
    struct encoder encoder = {0};
    keep_frame(kept, message_encode(&encoder, message));
    encoder_clear(&encoder);
}

static struct bytes frame_of(const struct kept_message *kept)
{
    return (struct bytes){kept->frame, kept->size};
}

static void replace_text(char **text, const char *value)
{
    free(*text);
    *text = must_format("%s", value);
}

static void free_node(struct fleet_node *node)
{
    kept_clear(&node->hello);
    kept_clear(&node->report);
    free(node->address);
    free(node->key_name);
    free((void *)node->offered_seats.items);
    free(node);
}

static void append(struct fleet *fleet, struct fleet_node *node)
{
    fleet->nodes =
        must_reserve(fleet->nodes, &fleet->capacity, fleet->count + 1, sizeof(struct fleet_node *));
    fleet->nodes[fleet->count++] = node;
}

void fleet_clear(struct fleet *fleet)
{
    for (size_t i = 0; i < fleet->count; i++)
        free_node(fleet->nodes[i]);
    named_totals_free(&fleet->totals.operators);
    named_totals_free(&fleet->totals.roles);
    free(fleet->nodes);
    *fleet = (struct fleet){0};
}

/* For structs that hold nothing but counters: adds how far each has risen. */
static void add_growth(void *total, const void *before, const void *after, size_t size)
{
    uint64_t *sums = total;
    const uint64_t *old = before, *new = after;
    for (size_t i = 0; i < size / sizeof *sums; i++)
        sums[i] += new[i] > old[i] ? new[i] - old[i] : 0;
}

static void add_named(struct named_totals *totals, struct named_counts before, struct named_counts after)
{
    for (size_t i = 0; i < after.count; i++) {
        const struct named_count *new = &after.items[i];
        struct named_count *sum = named_totals_at(totals, new->name);
        if (!sum)
            continue;
        size_t index = named_counts_index(before, new->name);
        struct named_count old = index < before.count ? before.items[index] : (struct named_count){0};
        add_growth(&sum->executions, &old.executions, &new->executions, sizeof sum->executions);
        add_growth(&sum->finds, &old.finds, &new->finds, sizeof sum->finds);
        add_growth(&sum->cpu_ms, &old.cpu_ms, &new->cpu_ms, sizeof sum->cpu_ms);
    }
}

static void add_report(struct fleet_totals *totals, const struct message *before, const struct message *after)
{
    if (after->type == MESSAGE_WORKER_REPORT) {
        add_growth(&totals->workers, &before->worker_report.totals, &after->worker_report.totals,
                   sizeof totals->workers);
        add_named(&totals->operators, before->worker_report.operators, after->worker_report.operators);
        add_named(&totals->roles, before->worker_report.roles, after->worker_report.roles);
    } else if (after->type == MESSAGE_ANALYZER_REPORT) {
        add_growth(&totals->analyzers, &before->analyzer_report.totals, &after->analyzer_report.totals,
                   sizeof totals->analyzers);
    }
}

static uint64_t measured_cpu_ms(const struct message *report)
{
    if (report->type == MESSAGE_ANALYZER_REPORT)
        return report->analyzer_report.totals.busy_ms;
    uint64_t sum = 0;
    for (size_t i = 0; i < report->worker_report.roles.count; i++)
        sum += report->worker_report.roles.items[i].cpu_ms;
    return sum;
}

/* A worker measures only the fuzzers that it has given a role. Each of the others is taken to fill a core. */
static uint64_t cpu_ms_since_report(const struct fleet_node *node, const struct message *report,
                                    uint64_t now_ms)
{
    uint64_t before = measured_cpu_ms(&node->report.message), after = measured_cpu_ms(report);
    uint64_t cpu_ms = after > before ? after - before : 0, elapsed_ms = now_ms - node->reported_ms;
    if (report->type != MESSAGE_WORKER_REPORT || !node->reported_ms || elapsed_ms > SILENCE_LIMIT_MS)
        return cpu_ms;
    for (size_t i = 0; i < report->worker_report.instances.count; i++) {
        const struct instance_report *instance = &report->worker_report.instances.items[i];
        if (instance_is_fuzzing(instance) && !*instance->role)
            cpu_ms += elapsed_ms;
    }
    return cpu_ms;
}

uint64_t fleet_take_report(struct fleet *fleet, struct fleet_node *node, const struct message *report,
                           uint64_t now_ms)
{
    uint64_t cpu_ms = cpu_ms_since_report(node, report, now_ms);
    node->reported_ms = now_ms;
    add_report(&fleet->totals, &node->report.message, report);
    keep(&node->report, report);
    node->is_unsaved = true;
    return cpu_ms;
}

/* The totals are stored as the reports of one worker and one analyzer that did everything. */
static void load_totals(struct fleet *fleet, struct store *store, const char *name)
{
    static const struct message none;
    struct kept_message stored = {0};
    if (keep_frame(&stored, store_get_blob(store, name)))
        add_report(&fleet->totals, &none, &stored.message);
    kept_clear(&stored);
}

static void save_totals(const struct fleet_totals *totals, struct store *store)
{
    struct message workers = {.type = MESSAGE_WORKER_REPORT,
                              .worker_report = {.totals = totals->workers,
                                                .operators = named_totals_counts(&totals->operators),
                                                .roles = named_totals_counts(&totals->roles)}};
    struct message analyzers = {.type = MESSAGE_ANALYZER_REPORT, .analyzer_report.totals = totals->analyzers};
    struct encoder encoder = {0};
    store_set_blob(store, "worker_totals", message_encode(&encoder, &workers));
    store_set_blob(store, "analyzer_totals", message_encode(&encoder, &analyzers));
    encoder_clear(&encoder);
}

void fleet_load(struct fleet *fleet, struct store *store)
{
    fleet_clear(fleet);
    for (struct node_row row = {0}; node_rows_next(store, row.id, &row);) {
        struct fleet_node *node = must_alloc(1, sizeof *node);
        node->row = row.id;
        node->first_seen_ms = row.first_seen_ms;
        node->last_seen_ms = row.last_seen_ms;
        node->said_goodbye = row.said_goodbye;
        node->joined = row.joined;
        replace_text(&node->address, row.address);
        replace_text(&node->key_name, row.key_name);
        keep_frame(&node->report, row.report);
        if (keep_frame(&node->hello, row.hello) && node->hello.message.type == MESSAGE_HELLO)
            append(fleet, node);
        else
            free_node(node);
    }
    load_totals(fleet, store, "worker_totals");
    load_totals(fleet, store, "analyzer_totals");
}

void fleet_save(struct fleet *fleet, struct store *store)
{
    bool any = false;
    for (size_t i = 0; i < fleet->count; i++) {
        struct fleet_node *node = fleet->nodes[i];
        if (!node->is_unsaved)
            continue;
        node->row = node_rows_put(store, &(struct node_row){.id = node->row,
                                                            .node = fleet_hello(node)->node,
                                                            .first_seen_ms = node->first_seen_ms,
                                                            .last_seen_ms = node->last_seen_ms,
                                                            .joined = node->joined,
                                                            .said_goodbye = node->said_goodbye,
                                                            .address = node->address,
                                                            .key_name = node->key_name,
                                                            .hello = frame_of(&node->hello),
                                                            .report = frame_of(&node->report)});
        node->is_unsaved = false;
        any = true;
    }
    if (any)
        save_totals(&fleet->totals, store);
}

struct fleet_node *fleet_find(const struct fleet *fleet, uint64_t node_id)
{
    for (size_t i = 0; i < fleet->count; i++)
        if (fleet_hello(fleet->nodes[i])->node == node_id)
            return fleet->nodes[i];
    return NULL;
}

static int compare_rows(const void *key, const void *item)
{
    uint64_t row = *(const uint64_t *)key, other = (*(struct fleet_node *const *)item)->row;
    return (row > other) - (row < other);
}

struct fleet_node *fleet_find_row(const struct fleet *fleet, uint64_t row)
{
    struct fleet_node **found =
        fleet->count ? bsearch(&row, fleet->nodes, fleet->count, sizeof(struct fleet_node *), compare_rows)
                     : NULL;
    return found ? *found : NULL;
}

struct fleet_node *fleet_join(struct fleet *fleet, const struct message *hello, const char *address,
                              const char *key_name, uint64_t unix_ms)
{
    struct fleet_node *node = fleet_find(fleet, hello->hello.node);
    if (!node) {
        node = must_alloc(1, sizeof *node);
        node->first_seen_ms = unix_ms;
        append(fleet, node);
    } else if (fleet_hello(node)->incarnation != hello->hello.incarnation ||
               fleet_hello(node)->role != hello->hello.role) {
        kept_clear(&node->report);
    }
    keep(&node->hello, hello);
    replace_text(&node->address, address);
    replace_text(&node->key_name, key_name);
    node->last_seen_ms = unix_ms;
    node->said_goodbye = false;
    node->is_unsaved = true;
    return node;
}

void fleet_retire(struct fleet *fleet, struct store *store, uint64_t seen_before_ms)
{
    size_t kept = 0;
    for (size_t i = 0; i < fleet->count; i++) {
        struct fleet_node *node = fleet->nodes[i];
        if (node->peer || node->last_seen_ms >= seen_before_ms) {
            fleet->nodes[kept++] = node;
            continue;
        }
        log_info("retired %s %s, which has stayed away", role_name(fleet_hello(node)->role),
                 fleet_hello(node)->name);
        node_rows_remove(store, node->row);
        if (fleet_hello(node)->role == ROLE_WORKER)
            holdings_retire(store, node->row);
        free_node(node);
    }
    fleet->count = kept;
}

bool instance_is_frozen(const struct instance_report *instance)
{
    if (instance->state == INSTANCE_STARTING)
        return instance->quiet_ms >=
               (instance->supervised ? OWN_START_FROZEN_AFTER_MS : OTHER_START_FROZEN_AFTER_MS);
    return instance->state == INSTANCE_RUNNING && instance->quiet_ms >= FROZEN_AFTER_MS;
}

bool instance_is_fuzzing(const struct instance_report *instance)
{
    return instance->state == INSTANCE_RUNNING && !instance_is_frozen(instance);
}

/* Long before a fuzzer counts as frozen, a mutator's silence shows that its last speed no longer holds. */
uint64_t instance_executions_per_second(const struct instance_report *instance)
{
    bool is_overdue = instance->mutator.lookups && instance->quiet_ms >= SPEED_HOLDS_MS &&
                      instance->executions_per_second >= LEAST_STEADY_SPEED;
    return instance_is_fuzzing(instance) && !is_overdue ? instance->executions_per_second : 0;
}

uint64_t fleet_executions_per_second(const struct fleet *fleet)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < fleet->count; i++) {
        const struct message *report = &fleet->nodes[i]->report.message;
        if (!fleet->nodes[i]->peer || report->type != MESSAGE_WORKER_REPORT)
            continue;
        for (size_t j = 0; j < report->worker_report.instances.count; j++)
            sum += instance_executions_per_second(&report->worker_report.instances.items[j]);
    }
    return sum;
}
