/* note: what a mutator tells its worker, one Unix datagram each. Any note may be lost. Both ends are on one
 * host, so a note is its struct's bytes; the receiver checks them. */
#pragma once

#include "proto/wire/report.h"

enum {
    NOTE_VERSION = 0x53574e01, /* "SWN" and a number, raised when a struct below changes */
    NOTE_NAME_BYTES = 256,     /* a file name and its NUL */
    NOTE_MAX_OPERATORS = 24,
    NOTE_OPERATOR_NAME_BYTES = 16,
    NOTE_REPORT_MS = 1000, /* reports come no oftener than this, but for the first and the last */
};

enum note_kind { NOTE_WANT = 1, NOTE_REPORT, NOTE_ENGINE };

/* The fuzzer is working on an input that has no result. Sent again at later picks while that lasts. */
struct want_note {
    struct digest input;
    struct digest unused;        /* keeps the layout that earlier mutators send */
    char entry[NOTE_NAME_BYTES]; /* the name in the instance's queue/ that held it when this was sent */
};

struct operator_counts {
    char name[NOTE_OPERATOR_NAME_BYTES]; /* of a to z and _ */
    uint64_t executions, finds;          /* a mutant counts for each operator that had a part in it */
};

/* Totals since the mutator was loaded. One comes at loading, so any report shows that the mutator is there.
 * Later ones are sent only between the fuzzer's stages: a slow target can be silent for minutes. */
struct report_note {
    uint64_t incarnation; /* differs at each loading, when the totals start again from zero */
    uint64_t lookups;     /* picks */
    uint64_t hits;        /* picks with relations to use, stored or carried */
    uint64_t carried;     /* those hits whose relations came from a relative */
    uint64_t first_picks; /* lookups at an entry's first pick */
    uint64_t first_pick_hits;
    uint64_t executions, finds;                   /* our mutants, and those that joined the queue */
    uint64_t analyzer_executions, analyzer_finds; /* the same for the analyzers' finds that we passed on */
    uint64_t fuzzer_finds;                        /* queue entries from AFL++'s own stages */
    uint32_t pid;                                 /* of afl-fuzz, in its own namespace */
    uint32_t builtin_frameshift;                  /* 1 when it is on, and overwrites our mutants */
    uint32_t leaving;                             /* 1 in the last report */
    uint32_t operator_count;
    struct operator_counts operators[NOTE_MAX_OPERATORS];
};

/* What afl-fuzz's files would tell of it. It comes with each report of a mutator in another engine. */
struct engine_note {
    uint64_t incarnation;
    uint64_t executions;  /* of all mutants, since the mutator was loaded */
    uint32_t engine;      /* enum engine */
    uint32_t stands_back; /* 1 when the harness has its own mutator. No other note follows. */
};

struct note {
    uint32_t version;               /* NOTE_VERSION */
    uint32_t kind;                  /* enum note_kind */
    char instance[NOTE_NAME_BYTES]; /* the name of the instance's folder in OUT */
    union {
        struct want_note want;
        struct report_note report;
        struct engine_note engine;
    };
};

/* False unless `datagram` is a whole note of this version, whose names are terminated, and are plain file
 * names (not empty, no slash, no leading dot). */
bool note_decode(struct bytes datagram, struct note *note);
