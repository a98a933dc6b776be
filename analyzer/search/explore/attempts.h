/* attempts: remembers which comparisons have been tried, over all inputs, so that effort goes to new ones.
 * Nothing is given up for good, as another input may reach the same comparison in a better state. No I/O. */
#pragma once

#include "analyzer/search/comparison.h"

/* To give the operand `side` of a comparison the value of its other one. */
struct aim {
    const struct comparison *comparison;
    unsigned side;
};

struct attempts;

struct attempts *attempts_create(void); /* free() it */
/* Learns which operands are constants. Forgets everything if the target has been started again. */
void attempts_observe(struct attempts *attempts, struct comparisons comparisons);
/* Whether it is for a constant that has never been tried. */
bool attempts_is_fresh(const struct attempts *attempts, struct aim aim);
/* Whether to try it with this input, for which `chance` is a random number. */
bool attempts_is_due(const struct attempts *attempts, struct aim aim, uint64_t chance);
void attempts_record(struct attempts *attempts, struct aim aim, uint64_t runs, bool has_found);
