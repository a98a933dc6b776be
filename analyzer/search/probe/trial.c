#include "analyzer/search/probe/trial.h"

#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/memory.h"
#include "proto/rng.h"

enum {
    /* Repeats in a row that must show nothing new. */
    CALM_RUNS_AT_FIRST = 3,
    CALM_RUNS_WHEN_NOISY = 5,
    CALM_RUNS_FOR_RARE_EDGES = 512,
    MAX_RUNS_FOR_RARE_EDGES = 2048,
    MAX_REPEATS = 32,
    EARLY_INPUTS = 4,     /* these are repeated more, before anything is known of the target */
    REPEAT_EVERY = 16,    /* on a calm target, one input in this many is repeated anyway */
    WRAP_MARGIN = 64,     /* hit counts wrap at 256: a count this far round is a rise */
    REMEMBERED = 1 << 15, /* probes whose readings are kept, as stages often repeat each other's */
};

enum edge_flag {
    EDGE_SEEN = 1,
    EDGE_TRIVIAL = 2,
    EDGE_COUNT_VARIES = 4,
    EDGE_COMES_AND_GOES = 8,
    EDGE_UNSTABLE = EDGE_COUNT_VARIES | EDGE_COMES_AND_GOES,
};

struct base_edge {
    uint32_t edge;
    uint8_t hits;
    bool reached; /* by the last probe */
    bool marked;
};

struct remembered {
    uint64_t key; /* of the probe and the baseline's number */
    struct reading reading;
};

struct trial {
    struct executor executor;
    struct envelope envelope;
    uint8_t *edge_flags;
    uint64_t inputs, finds, baselines, last_unstable_input;
    uint32_t noise;
    bool knows_trivial_edges, has_sought_rare_edges;
    struct remembered *remembered;

    struct base_edge *base;
    size_t base_count, base_capacity;
    uint32_t own_edges, unseen_edges;
    bool over, failed;
    uint64_t first_execution, budget_executions, deadline_ms;
    struct err *err;
};

struct trial *trial_create(struct executor executor)
{
    struct trial *trial = must_alloc(1, sizeof *trial);
    trial->executor = executor;
    trial->edge_flags = must_alloc(executor.map_size, 1);
    trial->remembered = must_alloc(REMEMBERED, sizeof *trial->remembered);
    return trial;
}

void trial_destroy(struct trial *trial)
{
    if (!trial)
        return;
    free(trial->edge_flags);
    free(trial->remembered);
    free(trial->base);
    free(trial);
}

bool trial_is_over(const struct trial *trial)
{
    return trial->over;
}

bool trial_has_failed(const struct trial *trial)
{
    return trial->failed;
}

uint64_t trial_executions(const struct trial *trial)
{
    return trial->executor.executions(trial->executor.context) - trial->first_execution;
}

uint32_t trial_own_edges(const struct trial *trial)
{
    return trial->own_edges;
}

uint32_t trial_noise(const struct trial *trial)
{
    return trial->noise;
}

bool trial_is_noisy(const struct trial *trial)
{
    return trial->last_unstable_input && trial->inputs - trial->last_unstable_input < EARLY_INPUTS;
}

uint32_t trial_unseen_edges(const struct trial *trial)
{
    return trial->unseen_edges;
}

void trial_check_time(struct trial *trial)
{
    const atomic_bool *cancel = trial->executor.cancel;
    struct trace trace;
    if (trial->deadline_ms && clock_monotonic_ms() >= trial->deadline_ms)
        trial->over = true;
    /* The executor says in its own words that it is cancelled. */
    if (!trial->over && cancel && atomic_load_explicit(cancel, memory_order_relaxed))
        trial->over = trial->failed =
            !trial->executor.run(trial->executor.context, bytes_of_text("a"), &trace, trial->err);
}

static bool execute(struct trial *trial, struct bytes input, struct trace *trace)
{
    trial_check_time(trial);
    if (trial->budget_executions && trial_executions(trial) >= trial->budget_executions)
        trial->over = true;
    if (!trial->over && trial->envelope.wrap)
        input = trial->envelope.wrap(trial->envelope.context, input);
    if (!trial->over && !trial->executor.run(trial->executor.context, input, trace, trial->err))
        trial->over = trial->failed = true;
    trial->finds += !trial->over && trace->is_find;
    return !trial->over;
}

uint64_t trial_finds(const struct trial *trial)
{
    return trial->finds;
}

struct comparisons trial_compare(struct trial *trial, struct bytes probe)
{
    if (trial->over)
        return (struct comparisons){0};
    if (trial->envelope.wrap)
        probe = trial->envelope.wrap(trial->envelope.context, probe);
    return trial->executor.compare(trial->executor.context, probe);
}

static uint32_t harm_of_fewer_hits(uint8_t before, uint8_t after)
{
    if (after >= before || (before >= 256 - WRAP_MARGIN && after <= before + WRAP_MARGIN - 256))
        return 0;
    return HARM_OF_EDGE / 8 + (HARM_OF_EDGE / 2) * (uint32_t)(before - after) / before;
}

static uint64_t hash_of_hits(const struct trial *trial, uint32_t edge, uint8_t hits)
{
    return rng_mix(edge | (uint64_t)(trial->edge_flags[edge] & EDGE_COUNT_VARIES ? 0 : hits) << 32);
}

static void count_loss(const struct trial *trial, struct base_edge *base, struct reading *reading)
{
    uint8_t flags = trial->edge_flags[base->edge];
    base->reached = false;
    if (!(flags & EDGE_COMES_AND_GOES)) {
        reading->harm += HARM_OF_EDGE;
        reading->path -= rng_mix(base->edge);
        reading->signature -= hash_of_hits(trial, base->edge, base->hits);
        reading->lost += !(flags & EDGE_TRIVIAL);
    }
}

/* Hot. Most edges are as they were, so the signature is made of the differences alone. */
static struct reading measure(struct trial *trial, const struct trace *trace)
{
    struct reading reading = {0};
    struct base_edge *base = trial->base;
    const struct base_edge *end = base + trial->base_count;
    for (size_t i = 0; i < trace->edge_count; i++) {
        uint32_t edge = trace->edges[i];
        for (; base < end && base->edge < edge; base++)
            count_loss(trial, base, &reading);
        if (base < end && base->edge == edge) {
            if (base->hits != trace->hits[i] && !(trial->edge_flags[edge] & EDGE_UNSTABLE)) {
                reading.harm += harm_of_fewer_hits(base->hits, trace->hits[i]);
                reading.signature +=
                    hash_of_hits(trial, edge, trace->hits[i]) - hash_of_hits(trial, edge, base->hits);
            }
            base++->reached = true;
        } else if (!(trial->edge_flags[edge] & EDGE_COMES_AND_GOES)) {
            reading.gained++;
            reading.path += rng_mix(edge);
            reading.signature += hash_of_hits(trial, edge, trace->hits[i]);
        }
    }
    for (; base < end; base++)
        count_loss(trial, base, &reading);
    /* Counts alone also change with mere content, by much where a loop branches on every bit. */
    if (!reading.gained && !reading.lost && reading.harm > HARM_OF_EDGE / 2)
        reading.harm = HARM_OF_EDGE / 2;
    if (trace->outcome != OUTCOME_OK)
        reading.harm = HARM_TOTAL;
    return reading;
}

static bool raise_flag(struct trial *trial, uint32_t edge, enum edge_flag flag)
{
    bool is_new = !(trial->edge_flags[edge] & flag);
    trial->edge_flags[edge] |= flag;
    return is_new;
}

/* Masks whatever differs between two runs of the input. True if any of it was not masked yet. */
static bool mask_differences(struct trial *trial, const struct trace *trace)
{
    bool learned = false;
    for (size_t b = 0, t = 0; b < trial->base_count || t < trace->edge_count;) {
        uint32_t in_base = b < trial->base_count ? trial->base[b].edge : UINT32_MAX;
        uint32_t in_trace = t < trace->edge_count ? trace->edges[t] : UINT32_MAX;
        if (in_base != in_trace)
            learned |= raise_flag(trial, in_base < in_trace ? in_base : in_trace, EDGE_COMES_AND_GOES);
        else if (trial->base[b].hits != trace->hits[t])
            learned |= raise_flag(trial, in_base, EDGE_COUNT_VARIES);
        b += in_base <= in_trace;
        t += in_trace <= in_base;
    }
    return learned;
}

/* New edges may be one-off set-up code, so a novel input is always run twice. */
static unsigned calm_runs_needed(const struct trial *trial)
{
    if (trial_is_noisy(trial))
        return CALM_RUNS_WHEN_NOISY;
    if (trial->inputs <= EARLY_INPUTS)
        return CALM_RUNS_AT_FIRST;
    return trial->unseen_edges || trial->inputs % REPEAT_EVERY == 0;
}

static void find_unstable_edges(struct trial *trial, struct bytes input)
{
    struct trace trace;
    uint32_t noise = 0;
    for (unsigned repeat = 0, calm = 0; repeat < MAX_REPEATS && calm < calm_runs_needed(trial); repeat++) {
        if (!execute(trial, input, &trace))
            return;
        if (trace.outcome != OUTCOME_OK)
            continue;
        uint32_t harm = measure(trial, &trace).harm;
        if (!mask_differences(trial, &trace)) {
            calm++;
            continue;
        }
        /* The first repeat masks set-up code and the bulk of any noise. What still turns up after a calm run
         * is of the size that a probe may meet. */
        if (calm > 0 && harm > noise)
            noise = harm;
        if (repeat > 0 || trial->inputs <= EARLY_INPUTS)
            trial->last_unstable_input = trial->inputs;
        calm = 0;
    }
    trial->noise = noise > trial->noise / 2 ? noise : trial->noise / 2;
}

/* An edge that chance seldom reaches would pass for a probe's doing. Masks last, so once is enough. */
static void find_rare_edges(struct trial *trial, struct bytes input, uint64_t budget_ms)
{
    uint64_t until_ms = budget_ms ? clock_monotonic_ms() + budget_ms / 4 : UINT64_MAX;
    uint64_t runs = MAX_RUNS_FOR_RARE_EDGES;
    if (trial->budget_executions && trial->budget_executions / 4 < runs)
        runs = trial->budget_executions / 4;
    trial->has_sought_rare_edges = true;
    for (unsigned calm = 0; calm < CALM_RUNS_FOR_RARE_EDGES;) {
        struct trace trace;
        if (runs-- == 0 || clock_monotonic_ms() >= until_ms || !execute(trial, input, &trace))
            return;
        calm = trace.outcome == OUTCOME_OK && mask_differences(trial, &trace) ? 0 : calm + 1;
    }
    trial->noise = 0;
}

static void take_baseline(struct trial *trial, const struct trace *trace)
{
    trial->baselines++;
    trial->base_count = trace->edge_count;
    trial->base = must_reserve(trial->base, &trial->base_capacity, trace->edge_count, sizeof *trial->base);
    for (size_t i = 0; i < trace->edge_count; i++) {
        trial->base[i] = (struct base_edge){.edge = trace->edges[i], .hits = trace->hits[i]};
        trial->unseen_edges += raise_flag(trial, trace->edges[i], EDGE_SEEN);
    }
}

static void find_trivial_edges(struct trial *trial)
{
    struct trace trace;
    if (!execute(trial, bytes_of_text("a"), &trace))
        return;
    for (size_t i = 0; i < trace.edge_count; i++)
        raise_flag(trial, trace.edges[i], EDGE_TRIVIAL);
    trial->knows_trivial_edges = true;
}

static void count_own_edges(struct trial *trial)
{
    trial->own_edges = 0;
    for (size_t i = 0; i < trial->base_count; i++)
        trial->own_edges += !(trial->edge_flags[trial->base[i].edge] & (EDGE_TRIVIAL | EDGE_COMES_AND_GOES));
}

void trial_begin(struct trial *trial, struct bytes input, uint64_t budget_ms, uint64_t budget_executions,
                 struct result *result, struct err *err)
{
    trial->inputs++;
    trial->err = err;
    trial->first_execution = trial->executor.executions(trial->executor.context);
    trial->budget_executions = budget_executions;
    trial->deadline_ms = 0;
    trial->base_count = trial->own_edges = trial->unseen_edges = 0;
    trial->over = trial->failed = false;

    struct trace trace;
    if (!execute(trial, input, &trace))
        return;
    result->outcome = trace.outcome;
    result->edges = must_copy(trace.edges, trace.edge_count * sizeof *trace.edges);
    result->edge_count = trace.edge_count;
    take_baseline(trial, &trace);
    if (trace.outcome != OUTCOME_OK)
        return;
    /* Only the executions limit these few runs: on a slow target, time would leave none for probes. */
    if (!trial->knows_trivial_edges)
        find_trivial_edges(trial);
    find_unstable_edges(trial, input);
    trial->deadline_ms = budget_ms ? clock_monotonic_ms() + budget_ms : 0;
    if (trial_is_noisy(trial) && !trial->has_sought_rare_edges)
        find_rare_edges(trial, input, budget_ms);
    count_own_edges(trial);
}

bool trial_rebase(struct trial *trial, struct bytes input, struct envelope envelope)
{
    trial->envelope = envelope;
    struct trace trace;
    if (!execute(trial, input, &trace) || trace.outcome != OUTCOME_OK)
        return false;
    take_baseline(trial, &trace);
    count_own_edges(trial);
    return true;
}

bool trial_prolong(struct trial *trial, uint64_t extra_ms)
{
    uint64_t now_ms = clock_monotonic_ms();
    if (!trial->over || trial->failed || !trial->deadline_ms || now_ms < trial->deadline_ms)
        return false;
    trial->deadline_ms = now_ms + extra_ms;
    trial->over = false;
    return true;
}

struct reading trial_run_afresh(struct trial *trial, struct bytes probe)
{
    struct trace trace;
    if (!execute(trial, probe, &trace))
        return (struct reading){.harm = HARM_TOTAL};
    return measure(trial, &trace);
}

static uint64_t key_of(const struct trial *trial, struct bytes probe)
{
    uint64_t lanes[4] = {rng_mix(trial->baselines), rng_mix(probe.size), 1, 2};
    size_t at = 0;
    for (; at + sizeof lanes <= probe.size; at += sizeof lanes) {
        uint64_t words[4];
        memcpy(words, probe.data + at, sizeof words);
        for (size_t i = 0; i < 4; i++)
            lanes[i] = (lanes[i] ^ lanes[i] >> 32 ^ words[i]) * 0x9e3779b97f4a7c15U;
    }
    uint64_t rest[4] = {0};
    if (at < probe.size)
        memcpy(rest, probe.data + at, probe.size - at);
    uint64_t key = 0;
    for (size_t i = 0; i < 4; i++)
        key = rng_mix(key + rng_mix(lanes[i]) + rng_mix(~rest[i]));
    return key;
}

struct reading trial_run(struct trial *trial, struct bytes probe)
{
    uint64_t key = key_of(trial, probe);
    struct remembered *slot = &trial->remembered[key % REMEMBERED];
    if (slot->key != key || trial->over)
        *slot = (struct remembered){key, trial_run_afresh(trial, probe)};
    return slot->reading;
}

void trial_mark_lost(struct trial *trial)
{
    for (struct base_edge *base = trial->base; base < trial->base + trial->base_count; base++)
        base->marked =
            !base->reached && !(trial->edge_flags[base->edge] & (EDGE_TRIVIAL | EDGE_COMES_AND_GOES));
}

uint32_t trial_regained(const struct trial *trial)
{
    uint32_t regained = 0;
    for (const struct base_edge *base = trial->base; base < trial->base + trial->base_count; base++)
        regained += base->marked && base->reached;
    return trial->over ? 0 : regained;
}
