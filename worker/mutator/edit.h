/* edit: what an operator works on, and the choices that operators share. Nothing here allocates. */
#pragma once

#include "worker/mutator/dictionary.h"
#include "worker/mutator/donors.h"

struct edit {
    struct draft *draft;      /* the mutant so far */
    struct annotated subject; /* the input that it started as */
    struct bytes partner;     /* another queue entry; may be empty */
    const struct donors *donors;
    const struct dictionary *dictionary;
    struct rng rng;
};

/* A span, or the whole input, with what draft_insert() calls it. */
struct site {
    struct range range;
    int receiver;
};

enum { NO_FIELD = -1 };

/* The index of a tracked length, or NO_FIELD. */
int edit_pick_length(struct edit *edit);
/* The same for a length that has a record. */
int edit_pick_record(struct edit *edit, struct range *record);
/* Each span is as likely as any other, however small. */
struct site edit_pick_site(struct edit *edit);
/* From 1 to `limit`, which is not 0; mostly small. */
uint32_t edit_pick_size(struct edit *edit, size_t limit);
/* A stretch of `source`, which is not empty. */
struct bytes edit_pick_stretch(struct edit *edit, struct bytes source, size_t max_size);
/* A position in `range` or at its end; often one of the two ends. */
uint32_t edit_pick_boundary(struct edit *edit, struct range range);

/* Who holds `record`: the innermost span round it whose field is outside it, or INTO_INPUT. */
int edit_holder(const struct edit *edit, struct range record);
/* Puts a stretch of `source`, with its relations, in the place of `old`. Changes nothing if it does not fit.
 */
bool edit_replace(struct edit *edit, struct site old, struct annotated source, struct range stretch);
