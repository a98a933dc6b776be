/* sweep: goes over the bytes that nothing explains yet, a batch at a time and evenly across the input: finds
 * the live ones, and has the guesses about them tested. */
#pragma once

#include "analyzer/search/guess.h"

/* Which bytes, from the likeliest to be fields to the least. */
enum sweep_kind { SWEEP_FAMILIAR, SWEEP_NUMBERS, SWEEP_ZEROS, SWEEP_KINDS };

/* Goes on until those bytes are settled or the lab must stop. `*progress` is as for prove_guesses().
 * Bytes stay open after a sweep of only the likely guesses. Returns how many fields it proved. */
size_t sweep(struct lab *lab, struct shapes *shapes, struct guesses *guesses, enum sweep_kind kind,
             int lowest_score, uint32_t *progress);
/* Marks every byte that is still open as passed over. */
void sweep_close(struct lab *lab);
