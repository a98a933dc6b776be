/* message: everything that nodes and the coordinator say to each other. docs/protocol.md has the rules.
 * A message owns nothing. Zero, empty and NULL all mean "not given"; decoded text is never NULL. */
#pragma once

#include "proto/digest.h"
#include "proto/knowledge.h"
#include "proto/result.h"
#include "proto/wire/report.h"
#include "proto/wire/seats.h"
#include "proto/wire/triage.h"

enum {
    PROTOCOL_VERSION = 1,        /* rises only for a change that an older peer cannot ignore */
    MAX_MESSAGE_BYTES = 8 << 20, /* a job holds two inputs, a result up to a whole map of edges */
    MAX_DIGESTS_PER_MESSAGE = 1024,
    MAX_NAME_BYTES = 1024,
    MAX_TEXT_BYTES = 64 << 10,
    MAX_ARGUMENTS_BYTES = 3 << 20, /* of a request: "add" may carry an input in base64, after others */
    MAX_SLOTS = 1024,
    MAX_DONOR_BYTES = 64 << 10, /* larger inputs are not worth copying into every fuzzer */

    REPORT_EVERY_MS = 5000,
    PING_AFTER_MS =
        6000, /* of silence; longer than a report's interval, so that a reporting node never pings */
    SILENCE_LIMIT_MS = 20000,
    LEASE_MS = 120000, /* without a report of progress; covers a slow target's start and calibration */
    UPLOAD_WINDOW_BYTES = 1 << 20,
};

/* The values of every enum here are sent: add at the end. */
enum role { ROLE_WORKER, ROLE_ANALYZER, ROLE_CLIENT };

/* A point in the history of the coordinator's database, by which it notices that it was restored. */
struct mark {
    uint64_t epoch, serial;
};

/* --- The session. common/link/session.h sends and receives these for its owner. --- */

struct hello {
    uint64_t protocol;
    enum role role;
    uint64_t node;           /* random, kept on disk; 0 for a client */
    uint64_t incarnation;    /* random, new with each process */
    const char *name;        /* for people: the host name by default */
    const char *version;     /* of shiftwork */
    struct mark mark;        /* worker: the last that it stored */
    struct digest build;     /* analyzer */
    const char *target;      /* analyzer: its command line, for people */
    uint64_t slots;          /* analyzer: how many jobs it runs at once */
    uint64_t search_version; /* analyzer: its SEARCH_VERSION */
    bool takes_sizes;        /* worker: relations may come with their input's size in place of its content */
    uint64_t triage_version; /* analyzer: its TRIAGE_VERSION */
    struct {
        const struct sanitizer_build *items; /* analyzer: in the order in which it tries them */
        size_t count;
    } sanitizer_builds;
    bool has_build_id;         /* analyzer: its build is named by --build-id, and not by its executable */
    struct seat_request seats; /* worker: for its fuzzers that had none when it started */
};

struct welcome {
    uint64_t protocol;
    const char *version;
    uint64_t campaign; /* random, made with the database */
    struct mark mark;
    bool resync; /* worker: nothing that was acknowledged before can be relied on, nor can the share cursor */
    bool paused; /* the coordinator cannot write: durable messages wait for the next session */
    uint64_t sync_interval_ms; /* how often to fetch the corpus; 0: never */
    struct seat_list seats;    /* worker: those that it asked for */
};

enum refusal_code {
    REFUSED_SESSION, /* no fault: say hello again at once */
    REFUSED_PROTOCOL,
    REFUSED_BUILD,
    REFUSED_KEY,
    REFUSED_REPLACED, /* another process said hello with this node id */
    REFUSED_BUSY,
};

struct refusal {
    enum refusal_code code;
    const char *reason, *fix;
};

struct ack {
    uint64_t through; /* the other side's messages up to this number are dealt with, and on disk */
    struct mark mark; /* from the coordinator */
};

/* One message was bad. It is acknowledged like any other, and the session goes on. */
struct rejection {
    uint64_t number;
    const char *reason;
};

/* --- From workers and analyzers. --- */

/* Durable. From a worker, a file of a queue/ (OUTCOME_OK), crashes/ or hangs/ folder; from an analyzer, a
 * find. */
struct input_message {
    struct bytes content;
    enum outcome outcome;
    struct digest parent;    /* a hint; for a find, the input that was being probed */
    struct digest untrimmed; /* a hint: what this file held before */
    bool new_edges;          /* a seed, or "+cov" in its name */
    bool wanted;             /* a fuzzer is waiting for its relations */
    const char *instance, *name;
};

/* Digests, one after another. */
struct digest_list {
    const struct digest *items;
    size_t count;
};

enum fetch_kind {
    FETCH_CORPUS, /* queue inputs that this worker does not hold: answered with MESSAGE_SHARED */
    FETCH_SEEDS,  /* a small set that covers the campaign's edges: answered with MESSAGE_SHARED */
    FETCH_SAMPLE, /* a few random results to graft from: answered with MESSAGE_RELATIONS */
};

struct fetch {
    enum fetch_kind kind;
    uint64_t cursor; /* 0, or that of the last MESSAGE_FETCHED of this kind */
};

/* Durable. */
struct analysis {
    uint64_t job;
    struct digest input, build;
    enum outcome outcome;
    bool complete, is_unfamiliar;
    struct bytes relations; /* relations_pack() */
    struct bytes edges;     /* edges_pack() */
    struct bytes memo;
    struct bytes knowledge; /* knowledge_pack() of facts that the coordinator may lack */
    uint64_t executions, microseconds;
    /* Of the job's `batch`: those that reached an edge new to this analyzer, and those that reached none. */
    struct digest_list novel, familiar;
};

/* Durable. What came of running a crash or a hang again. After JOB_MINIMIZE, `input` names the job's content,
 * and all else is about `minimized`; if the content did not give the job's signature, `crashes` is 0. */
struct replay {
    uint64_t job;
    struct digest input, build;
    uint64_t runs, crashes; /* after JOB_HANG, the latter are the runs that hung */
    uint64_t signal;        /* or 0 */
    const char *signature;  /* equal for crashes of one bug; empty if it never crashed */
    const char *title;      /* one line: "heap-buffer-overflow in parse_chunk" */
    const char *report;     /* the sanitizer's report or the stack, at most MAX_TEXT_BYTES */
    const char *command;    /* shell words that replay it, with @@ for the input's path */
    bool is_hang;           /* answers JOB_HANG */
    bool is_minimized;      /* answers JOB_MINIMIZE */
    struct bytes minimized;
    uint64_t sanitizers; /* of the sanitizer build that crashed; 0 for the build that is fuzzed */
    enum access access;
    bool is_near_null;   /* the address of that access */
    const char *message; /* one line that the program gave as its reason: an assertion's, or a panic's */
    struct {
        const struct code_place *items; /* the program's own, innermost first */
        size_t count;
    } frames;
};

/* Durable. Every input of a JOB_SANITIZE has been run. */
struct sanitized {
    uint64_t job;
    struct digest_list crashing;
    uint64_t microseconds;
};

/* Durable. The job could not be done. */
struct failure {
    uint64_t job;
    struct digest input;
    bool blameless; /* the analyzer's own trouble, such as a full disk or a shutdown: no mark against the
                       input */
    const char *reason;
};

/* --- From the coordinator. --- */

/* To a worker. A later one for the same input replaces an earlier one. */
struct relations_message {
    struct digest input;
    struct bytes content;   /* empty when there are no relations, or `size` is given */
    uint64_t size;          /* of the input, when the worker has no use for its content */
    struct bytes relations; /* relations_pack(); may be empty */
    bool complete;
    bool sample; /* answers FETCH_SAMPLE: the worker need not hold this input */
};

/* To a worker: MESSAGE_FIND, for a fuzzer by way of the mutator, or MESSAGE_SHARED, for the sync or seed
 * folder. */
struct delivery {
    struct bytes content;
    enum outcome outcome; /* a find may be a crash */
    bool seed;            /* answers FETCH_SEEDS */
};

/* Ends the answer to a fetch. */
struct fetched {
    enum fetch_kind kind;
    uint64_t cursor;
    bool more;              /* fetch again at once */
    uint64_t corpus_cursor; /* FETCH_SEEDS: where FETCH_CORPUS may begin, as the seeds stand for what came
                               before */
};

/* Those after the first two go only to an analyzer that gives a triage version. */
enum job_kind {
    JOB_ANALYZE,
    JOB_REPLAY,
    JOB_HANG,     /* a replay of an input that hung */
    JOB_MINIMIZE, /* of a crash; the relative is a similar input of the corpus */
    JOB_SANITIZE, /* runs each of `batch` once on one sanitizer build */
    JOB_RECHECK,  /* never sent: the coordinator's name for the replays of a group on a new build */
};

struct batch_input {
    struct bytes content;
};

struct job {
    uint64_t id;
    enum job_kind kind;
    struct bytes content;
    /* As in struct search_job. The relative is the input itself when a search goes on or is verified. */
    struct bytes relative, relative_relations, relative_memo;
    bool relative_from_other_build, is_seed, has_backlog;
    struct bytes knowledge; /* knowledge_pack() of the facts that this session has not been told */
    uint64_t budget_ms, budget_executions;
    bool alone;            /* it may have killed an analyzer; no other job is sent while this one is out */
    uint64_t runs;         /* of a replay: on each build, no more than this; 0: the analyzer's choice */
    const char *signature; /* JOB_MINIMIZE: what must not change */
    struct digest sanitizer_build; /* JOB_SANITIZE: one of the hello's */
    struct {
        const struct batch_input *items;
        size_t count;
    } batch; /* with JOB_ANALYZE: other inputs that wait for analysis, to be run once for their edges */
};

/* To an analyzer: edges that the campaign has reached, so that a probe which only reaches these is no find.
 */
struct known_edges {
    struct bytes edges; /* edges_pack(); adds to those sent before */
};

/* --- Between a client and the coordinator. --- */

struct request {
    const char *verb;      /* "status", ... */
    const char *arguments; /* a JSON object, or empty */
};

struct reply {
    bool ok;
    struct bytes body; /* JSON if ok, else the reason */
    const char *fix;
};

enum message_type {
    MESSAGE_HELLO,
    MESSAGE_WELCOME,
    MESSAGE_REFUSAL,
    MESSAGE_ACK,
    MESSAGE_PING,    /* no body */
    MESSAGE_GOODBYE, /* no body */
    MESSAGE_REJECTION,
    MESSAGE_INPUT,
    MESSAGE_HOLD,    /* digests; durable: this worker has these in a queue, and the coordinator sent them */
    MESSAGE_WANT,    /* digests: a fuzzer is waiting for their relations */
    MESSAGE_MISSING, /* digests: of a hold or a want, those to send as MESSAGE_INPUT */
    MESSAGE_FETCH,
    MESSAGE_FETCHED,
    MESSAGE_RELATIONS,
    MESSAGE_FIND,   /* delivery */
    MESSAGE_SHARED, /* delivery */
    MESSAGE_WORKER_REPORT,
    MESSAGE_JOB,
    MESSAGE_KNOWN_EDGES,
    MESSAGE_ANALYSIS,
    MESSAGE_REPLAY,
    MESSAGE_FAILURE,
    MESSAGE_ANALYZER_REPORT,
    MESSAGE_REQUEST,
    MESSAGE_REPLY,
    MESSAGE_SANITIZED,
    MESSAGE_TYPE_COUNT
};

struct message {
    enum message_type type;
    uint64_t session, number; /* filled in by the session */
    union {
        struct hello hello;
        struct welcome welcome;
        struct refusal refusal;
        struct ack ack;
        struct rejection rejection;
        struct input_message input;
        struct digest_list digests;
        struct fetch fetch;
        struct fetched fetched;
        struct relations_message relations;
        struct delivery delivery;
        struct worker_report worker_report;
        struct job job;
        struct known_edges known_edges;
        struct analysis analysis;
        struct replay replay;
        struct sanitized sanitized;
        struct failure failure;
        struct analyzer_report analyzer_report;
        struct request request;
        struct reply reply;
    };
};

const char *message_type_name(enum message_type type);
/* Whether the coordinator writes it to disk before acknowledging it, and a node resends it until then. */
bool message_is_durable(enum message_type type);
const char *role_name(enum role role);

/* Whether a hint is given: not all zeros. */
static inline bool digest_is_given(const struct digest *digest)
{
    return !digest_equal(digest, &(struct digest){{0}});
}
