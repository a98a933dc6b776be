/* workspace: the work on one input: what is known of it so far, and the means to build and run probes.
 * Stages read its members, edit `probe`, draw from `rng` and add to `knowledge`. All else changes only
 * through the functions here. */
#pragma once

#include "analyzer/search/probe/field.h"
#include "analyzer/search/probe/trial.h"
#include "analyzer/search/search.h"
#include "proto/knowledge.h"
#include "proto/rng.h"

/* What is known of one byte. These values are stored in memos. */
enum byte_state {
    BYTE_UNTESTED,
    BYTE_INERT,   /* spoiling it does no harm */
    BYTE_LIVE,    /* it does, and the byte may be the low end of a field */
    BYTE_SPENT,   /* every guess about the byte has failed, or it is encoded content */
    BYTE_DORMANT, /* inert in a relative, which may not have reached it */
    BYTE_SKIPPED, /* a quick search left it out, so a thorough one must look at it */
    BYTE_TRIED,   /* live, and the likely guesses about it have failed */
    BYTE_STATES
};

/* A relation of the input, and the resize that proved it, if one did (an enum resize). */
struct known {
    struct relation relation;
    uint8_t proved_by;
    bool extended; /* its siblings and children have been looked for */
};

enum { MAX_GUESSED = 256 }; /* unproven relations in one probe */

struct workspace {
    struct trial *trial;
    struct search_settings settings;
    struct knowledge *knowledge;       /* of the format; it outlives the input */
    struct shapes *shapes;             /* the part of that about lengths, in a form quick to use */
    struct operand_work *operand_work; /* NULL unless the executor can tell what the target compares */
    struct draft *probe;
    struct rng rng;

    struct bytes input;
    struct annotated relative; /* what the input inherits from; may be empty */
    bool is_thorough;          /* spend whatever it takes; a quick search has some dozens of runs */
    bool has_backlog;          /* as in struct search_job */
    unsigned depth;            /* how many regions the input lies in */
    struct envelope envelope;  /* what puts it there */
    struct known *known;       /* by position; no two fields overlap; none is in a region */
    size_t known_count;
    size_t checksum_count;
    struct relation *nested; /* the relations with a position in a region, in the order of adding */
    size_t nested_count;
    uint8_t *states;   /* per byte: enum byte_state */
    uint16_t *harms;   /* per live byte: what spoiling it did, capped; 0 until this search has measured it */
    uint8_t *in_field; /* per byte: whether a known field or region covers it */
    uint64_t stop_at;  /* the executions at which the present stage has had its share */

    struct relation *loaded; /* working space */
    struct workspace *inner;
};

struct workspace *workspace_create(struct executor executor, struct search_settings settings);
void workspace_destroy(struct workspace *w); /* accepts NULL */
/* Forgets the last input. Both arguments are borrowed until the next call. */
void workspace_begin(struct workspace *w, struct bytes input, struct annotated relative);
void workspace_set_thorough(struct workspace *w, bool is_thorough);

/* A second workspace, whose input is the decoded bytes of a region, and is borrowed. `envelope` puts a probe
 * of those into the outer input. Until workspace_leave(), which must follow in any case, only the inner
 * workspace may run probes. NULL if the target does not survive the unedited content. */
struct workspace *workspace_enter(struct workspace *outer, struct annotated content,
                                  struct annotated relative, struct envelope envelope);
void workspace_leave(struct workspace *outer);

/* Whether the budget or the stage's share of it is used up, there is no room for another relation, or the
 * search is cancelled. It reads the clock: arithmetic must ask every millisecond or so. */
bool workspace_must_stop(const struct workspace *w);
/* Gives the present stage at most this many more runs. Returns the limit before, to restore. */
uint64_t workspace_limit(struct workspace *w, uint64_t executions);
void workspace_restore_limit(struct workspace *w, uint64_t stop_at);
/* Whether this much harm is more than noise. */
bool workspace_matters(const struct workspace *w, uint32_t harm);
/* Whether `harm` is small enough, beside that of a broken probe, to call the probe whole. */
bool workspace_is_restored(const struct workspace *w, uint32_t harm, uint32_t broken_harm);

/* Sets the state of the bytes [start, end). Making them untested forgets their harm too. */
void workspace_set_state(struct workspace *w, uint32_t start, uint32_t end, enum byte_state state);
/* Makes the bytes of [start, end) whose likely guesses have failed worth trying again. */
void workspace_reopen(struct workspace *w, uint32_t start, uint32_t end);
/* Keeps every stage from looking for fields in the bytes [start, end), which are encoded. */
void workspace_reserve(struct workspace *w, uint32_t start, uint32_t end);
/* Notes what spoiling one byte did. */
void workspace_set_live(struct workspace *w, uint32_t pos, uint32_t harm);

bool workspace_is_full(const struct workspace *w);
/* Whether no known field overlaps this one, which lies in the input. */
bool workspace_is_free(const struct workspace *w, const struct relation *relation);
/* False, with nothing changed, unless the relation holds, is free, is not known yet, and there is room. A
 * count of unequal records is added after those. One in a region is taken on trust. Moves later ones. */
bool workspace_add(struct workspace *w, const struct relation *relation, uint8_t proved_by);
void workspace_remove(struct workspace *w, size_t index);
/* Changes anything of a known relation but its field's place. */
void workspace_update(struct workspace *w, size_t index, const struct known *known);
void workspace_set_extended(struct workspace *w, size_t index, bool extended);
void workspace_clear_nested(struct workspace *w);
/* The index of the first known relation at or after `pos`. */
size_t workspace_first_at(const struct workspace *w, uint32_t pos);
/* The known field that begins at `pos`, or NULL. */
const struct relation *workspace_field_at(const struct workspace *w, uint32_t pos);
/* Whether a relation gives the size of some content: a length that is no offset. */
bool is_size(const struct relation *relation);
/* The innermost known size or region that holds [start, end), or NULL. */
const struct relation *workspace_enclosing(const struct workspace *w, uint32_t start, uint32_t end);
/* Where that one ends, or the input if there is none. */
uint32_t workspace_end_of(const struct workspace *w, const struct relation *enclosing);
/* Whether the byte lies in a known table, whose rows hold no records of their own. */
bool workspace_is_in_rows(const struct workspace *w, uint32_t pos);
/* Whether a span lies partly inside and partly outside a known size's. Records nest. */
bool workspace_crosses_known(const struct workspace *w, const struct relation *relation);

/* Loads the probe with the input, its known relations, and after them `guessed`, of which there are at most
 * MAX_GUESSED. Returns the index of the first of those. */
size_t workspace_load(struct workspace *w, const struct relation *guessed, size_t guessed_count);
/* Loads the probe for overwriting: what is put in a known length stays there, and checksums follow. */
void workspace_load_checksums(struct workspace *w);
/* Writes the probe's fields and runs it. */
struct reading workspace_run(struct workspace *w);
