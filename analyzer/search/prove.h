/* prove: puts guesses about live bytes to the test, best first, and follows up each one that holds. */
#pragma once

#include "analyzer/search/guess.h"

/* Tests guesses scoring at least `lowest_score` until none is left or the lab must stop. `*progress` counts
 * those that failed since the last one held, so that a search cut short can skip them; start it at 0.
 * Returns how many fields the experiments proved. */
size_t prove_guesses(struct lab *lab, struct shapes *shapes, struct guesses *guesses, int lowest_score,
                     uint32_t *progress);
