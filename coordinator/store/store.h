/* store: campaign.db. The other headers of this folder each deal with one kind of row. Their writes gather
 * into one transaction, and a failure shows only in store_commit(). What they return is borrowed until their
 * next call, or the next commit. One thread. */
#pragma once

#include "common/db.h"
#include "proto/wire/message.h"

/* dispatch.c has the order in which they are leased. These values are stored: add at the end. */
enum priority {
    PRIORITY_WANTED,
    PRIORITY_REPLAY,
    PRIORITY_NEW_EDGES,
    PRIORITY_VERIFY_WANTED,
    PRIORITY_ORDINARY,
    PRIORITY_VERIFY,
    PRIORITY_DEEPEN,    /* background: an incomplete search of a seed or an unfamiliar input */
    PRIORITY_SET_ASIDE, /* never leased, nor is the next */
    PRIORITY_REPLAY_SET_ASIDE,
    PRIORITY_OUTDATED,      /* background: the result is an older search's */
    PRIORITY_ROUTINE,       /* background: any other incomplete search */
    PRIORITY_DAMAGED_INPUT, /* never leased, nor is the next: see damage.h */
    PRIORITY_DAMAGED_CRASH,
    PRIORITY_RECHECK,
    PRIORITY_REGROUP, /* the replay of a crash that has been replayed before */
    PRIORITY_SANITIZE,
    PRIORITY_MINIMIZE,
    PRIORITY_HANG,
    PRIORITY_TRIAGE_SET_ASIDE, /* one of the last three; never leased */
    PRIORITY_COUNT
};

static inline bool priority_is_background(enum priority priority)
{
    return priority == PRIORITY_DEEPEN || priority == PRIORITY_OUTDATED || priority == PRIORITY_ROUTINE;
}

/* Such work goes only to the judge: see rechecks.h. */
static inline bool priority_is_triage(enum priority priority)
{
    return priority == PRIORITY_REPLAY || (priority >= PRIORITY_RECHECK && priority <= PRIORITY_HANG);
}

static inline bool priority_is_damaged(enum priority priority)
{
    return priority == PRIORITY_DAMAGED_INPUT || priority == PRIORITY_DAMAGED_CRASH;
}

static inline bool priority_is_set_aside(enum priority priority)
{
    return priority == PRIORITY_SET_ASIDE || priority == PRIORITY_REPLAY_SET_ASIDE ||
           priority == PRIORITY_TRIAGE_SET_ASIDE || priority_is_damaged(priority);
}

/* The subject is the id of an input (JOB_ANALYZE), a crash or hang (JOB_REPLAY), a group (JOB_RECHECK and
 * JOB_MINIMIZE) or a batch (JOB_SANITIZE). */
struct task {
    enum job_kind kind;
    uint64_t subject;
};

/* What made the earliest input that reaches an edge. These values are stored: add at the end. */
enum finder {
    FINDER_UNKNOWN,
    FINDER_SEEDS,
    FINDER_AFL,
    FINDER_MUTATOR,
    FINDER_ANALYZERS,
    FINDER_ENGINES,
    FINDER_COUNT
};

/* Numbers that are kept up as rows change, and saved with each commit, so that nothing is ever counted. */
struct store_facts {
    uint64_t campaign, created_ms;
    uint64_t generation; /* of the current build; 0 before there is one */
    uint64_t inputs, input_bytes, inputs_received;
    uint64_t analyzed, with_relations, relations, incomplete, unverified;
    uint64_t analyses, analysis_executions, analysis_microseconds;
    uint64_t background_analyses, background_microseconds; /* a part of those above */
    uint64_t search_version; /* results of searches older than this have been given jobs */
    uint64_t edges, last_edge_ms;
    uint64_t edges_by[FINDER_COUNT];
    uint64_t cpu_ms; /* of all fuzzers and analyzers */
    uint64_t last_edge_cpu_ms, last_bug_cpu_ms;
    uint64_t
        recount_executions; /* the fuzzers', when the edges were last still being counted on a new build */
    uint64_t crashes, hangs, crash_groups;
    uint64_t announcements; /* rises when a group is new, or comes back */
    uint64_t abilities;     /* the judge's */
    uint64_t is_rechecking; /* until the groups are settled, no other crash may be sorted into them */
    uint64_t unbatched;     /* the first input that some sanitizer build has no batch for; 0 without builds */
    uint64_t analyzer_finds, bad_messages, restores_noticed;
    uint64_t mended; /* damaged inputs and crashes that came again */
    uint64_t jobs[PRIORITY_COUNT];
    uint64_t last_outbox_id;
    uint64_t verify_cursor; /* results up to this input are verified, or have a job */
    uint64_t sweep_cursor;  /* holdings from this input on may belong to retired nodes; 0: none do */
    uint64_t input_patrol_cursor, crash_patrol_cursor; /* the last that damage_patrol() read */
};

enum fault_kind { FAULT_MAY_PASS, FAULT_LASTS /* until a restart */, FAULT_BARS_READING /* and lasts */ };

struct store {
    struct db *db;
    struct store_facts facts;
    struct digest build;
    struct digest judge; /* see rechecks.h */
    struct mark mark;    /* of the last commit */
    uint64_t place;      /* store_place_of() that mark */
    struct err fault;    /* why the database must not be written to; its message is empty if it may be */
    /* Of the format, so it outlives a build. Merge into it freely: it is saved with each commit. A failed
     * commit takes its revision back. */
    struct knowledge *knowledge;

    /* For this folder only. */
    char *folder;
    struct store_facts saved_facts;
    uint64_t saved_revision; /* of the knowledge */
    uint64_t epoch;
    struct coverage *coverage; /* NULL in a reader */
    struct file_check *files;  /* likewise */
    int lock;
    enum fault_kind fault_kind;
    bool has_tried_rescue, is_rescued;
    struct task noticed[64]; /* as damaged, and not set aside yet */
    size_t noticed_count;
};

/* Opens as the only writer, creating and migrating as need be. `epoch` is random. err->code is EWOULDBLOCK
 * when another process is the writer. A database that is missing, emptied or another campaign's is refused. A
 * corrupt one may open, and then refuses every commit. */
struct store *store_open(const char *folder, uint64_t epoch, uint64_t unix_ms, struct err *err);
/* The same for a command, with which a mistyped folder must not become a campaign. */
struct store *store_open_existing(const char *folder, struct err *err);
/* Opens for reading, whether or not a writer is running. */
struct store *store_open_reader(const char *folder, struct err *err);
/* Opens for reading whatever is left of a damaged one. It may have failed already, and its facts
 * are zeros if they could not be read. */
struct store *store_open_salvage(const char *folder, struct err *err);
void store_close(struct store *store); /* accepts NULL; what is not committed is lost */

/* After true everything is on disk. After false, rows and facts are as the last commit left them, and
 * store->fault is set unless the cause is the disk. */
bool store_commit(struct store *store, struct err *err);
/* Commits, and proves that there is room for a batch of large inputs. */
bool store_probe_space(struct store *store, struct err *err);
/* Fails the store if another program has removed, replaced or damaged its files. Each commit does this too.
 */
void store_examine_files(struct store *store);
/* A number that rises along this database's history; 0 if the mark is no part of that. */
uint64_t store_place_of(struct store *store, struct mark mark);

/* Whether a read or write has failed since the last commit. What was read since then may lack rows. */
bool store_failed(const struct store *store);
/* False, with the cause and its remedy, if one has. */
bool store_check(const struct store *store, struct err *err);
/* Lets a reader go on after a failure. */
void store_forget_failure(struct store *store);
bool store_has_uncommitted_rows(const struct store *store);
/* Ends every borrowing. Call it before waiting, or the write-ahead log cannot be recycled. */
void store_release_rows(struct store *store);

/* Facts that are not numbers. One that was never set is empty. */
struct bytes store_get_blob(struct store *store, const char *name);
void store_set_blob(struct store *store, const char *name, struct bytes value);
