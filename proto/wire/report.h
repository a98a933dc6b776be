/* report: what a node says about itself every few seconds. Each report replaces the one before. */
#pragma once

#include <string.h>

#include "proto/digest.h"

enum { MAX_REPORTED_INSTANCES = 1024, MAX_NAMED_COUNTS = 64 };
enum { EDGES_SETTLE_MS = 8000 };

/* Of one of the mutator's operators, or of one role. */
struct named_count {
    const char *name;
    uint64_t executions; /* an operator's */
    uint64_t finds;
    uint64_t cpu_ms; /* a role's */
};

struct named_counts {
    const struct named_count *items;
    size_t count;
};

/* `counts.count` if there is none of that name. */
static inline size_t named_counts_index(struct named_counts counts, const char *name)
{
    size_t index = 0;
    while (index < counts.count && strcmp(counts.items[index].name, name) != 0)
        index++;
    return index;
}

struct mutator_counts {
    uint64_t lookups, hits;
    uint64_t carried; /* misses served with a relative's relations */
    uint64_t first_picks, first_pick_hits;
    uint64_t inputs_used; /* entries mutated with relations */
    uint64_t executions, finds;
    uint64_t analyzer_finds; /* passed on to the fuzzer */
};

/* These values are sent: add at the end. */
enum instance_state {
    INSTANCE_RUNNING,
    INSTANCE_STARTING,   /* alive, and still calibrating */
    INSTANCE_RESTARTING, /* ours, and waiting out a back-off */
    INSTANCE_FAILED,     /* ours, and given up on */
    INSTANCE_STOPPED,
};

enum engine { ENGINE_AFL, ENGINE_LIBFUZZER, ENGINE_LIBAFL, ENGINE_COUNT };

static inline const char *engine_name(enum engine engine)
{
    return engine == ENGINE_AFL ? "afl++" : engine == ENGINE_LIBAFL ? "libafl" : "libfuzzer";
}

struct instance_report {
    enum engine engine;
    const char *name, *afl_version;
    const char *trouble; /* why it last failed */
    enum instance_state state;
    bool supervised, mutator_loaded, frameshift_on;
    bool needs_no_mutator; /* it is to run only the user's */
    uint64_t pid, restarts;
    uint64_t quiet_ms; /* since it last showed progress */
    uint64_t executions, executions_per_second;
    uint64_t queue_size, finds, edges, crashes, hangs;
    uint64_t consumed; /* how far it has read the sync folder */
    struct mutator_counts mutator;
    struct digest build; /* of the executable that it fuzzes; all zeros if that is not known */
    /* Its edges as of a time, EDGES_SETTLE_MS ago or more, by which the coordinator had all its inputs. */
    uint64_t settled_edges;
    /* These are given only for an instance that the worker has started. */
    const char *role;
    uint64_t seat;
    struct digest target_build; /* of the host's target at that time, whichever executable the role runs */
};

/* Counted from the start of the worker's process. The coordinator adds up the incarnations. */
struct worker_totals {
    uint64_t files_seen, files_oversized;
    uint64_t executions, finds; /* of all its fuzzers and all their stages, ours included */
    struct mutator_counts mutator;
};

struct worker_report {
    struct worker_totals totals;
    struct named_counts operators, roles; /* counted like the totals */
    struct {
        const struct instance_report *items;
        size_t count;
    } instances;
    const char *folder;
    const char *trouble; /* what is wrong with the worker itself just now */
    uint64_t cores;
    uint64_t unsent;          /* inputs not yet acknowledged */
    uint64_t delivered;       /* files in the sync folder */
    uint64_t consumed;        /* of those, how many a fuzzer has read */
    uint64_t sync_stalled_ms; /* how long `consumed` has stood still below `delivered` */
    uint64_t disk_free_bytes, disk_total_bytes;
};

/* Counted from the start of the analyzer's process. */
struct analyzer_totals {
    uint64_t jobs, executions, busy_ms; /* busy_ms is summed over the slots */
    uint64_t finds, crashing_probes, restarts;
};

struct analyzer_report {
    struct analyzer_totals totals;
    struct {
        const uint64_t *items; /* the jobs that are alive: naming one renews its lease */
        size_t count;
    } jobs;
    const char *trouble;
};
