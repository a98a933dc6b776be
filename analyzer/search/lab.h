/* lab: the work on one input: what is known of it so far, and the means to build and run probes. */
#pragma once

#include "analyzer/search/search.h"
#include "analyzer/search/trial.h"
#include "proto/rng.h"

/* What spoiling one byte has shown. These values are stored in memos. */
enum byte_state {
    BYTE_UNTESTED,
    BYTE_INERT,   /* the target does not care */
    BYTE_LIVE,    /* it does, and the byte may be the low end of a field */
    BYTE_SPENT,   /* it does, but no guess about the byte has held, or the search has passed it over */
    BYTE_DORMANT, /* inert in a relative, which may not have reached it */
};

/* A known relation and the resize that proved it, if one did (an enum edit). */
struct finding {
    struct relation relation;
    uint8_t witness;
    bool extended; /* its siblings and children have been looked for */
};

enum { MAX_GUESSED = 256 }; /* unproven relations in one probe */

struct lab {
    struct trial *trial;
    struct search_settings settings;
    struct draft *probe;
    struct rng rng;

    struct bytes input;
    struct finding *findings; /* by position; no two fields overlap */
    size_t finding_count;
    size_t checksum_count;
    uint8_t *states;   /* per byte: enum byte_state */
    uint16_t *harms;   /* per live byte: what spoiling it did, capped */
    uint8_t *in_field; /* per byte: whether a known field covers it */
    uint64_t stop_at;  /* the executions at which the present stage has had its share */
    uint64_t patience; /* if not 0, each new finding moves stop_at this far on */
    struct relation *loaded;
};

struct lab *lab_create(struct executor executor, struct search_settings settings);
void lab_destroy(struct lab *lab); /* accepts NULL */
/* Forgets the last input. `input` is borrowed until the next call. */
void lab_begin(struct lab *lab, struct bytes input);

/* Whether the budget, or the present stage's share of it, is used up. */
bool lab_must_stop(const struct lab *lab);
/* Whether this much harm is more than noise. */
bool lab_matters(const struct lab *lab, uint32_t harm);
/* Whether `harm` is small enough, beside that of a broken probe, to call the probe whole. */
bool lab_is_restored(const struct lab *lab, uint32_t harm, uint32_t broken_harm);

/* Whether no known field overlaps this one. */
bool lab_is_free(const struct lab *lab, const struct relation *relation);
/* False, with nothing changed, unless the relation holds, is free, and there is room. Moves later findings.
 */
bool lab_add(struct lab *lab, const struct relation *relation, uint8_t witness);
void lab_remove(struct lab *lab, size_t index);
/* The index of the first finding at or after `pos`. */
size_t lab_first_at(const struct lab *lab, uint32_t pos);
/* The innermost known length that holds [start, end) and is no offset, or NULL. */
const struct relation *lab_enclosing(const struct lab *lab, uint32_t start, uint32_t end);

/* Whether a span lies partly inside and partly outside a known record's. Records nest. */
bool lab_crosses_known(const struct lab *lab, const struct relation *relation);

/* Loads the probe with the input, its findings, and after them `guessed`. Returns the first of those. */
size_t lab_load(struct lab *lab, const struct relation *guessed, size_t guessed_count);
/* Loads the probe for overwriting, when only checksums need to be kept right. */
void lab_load_checksums(struct lab *lab);
/* Writes the probe's fields and runs it. */
struct reading lab_run(struct lab *lab);
