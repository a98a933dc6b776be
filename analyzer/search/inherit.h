/* inherit: starts a search from what is known of a relative, and checks it. */
#pragma once

#include "analyzer/search/lab.h"
#include "analyzer/search/memo.h"
#include "proto/align.h"

/* Takes over the relations that still hold, and what was ruled out about unchanged bytes. Runs nothing.
 * Leaves the two inputs' alignment in `alignment`, and returns how many bytes of this one are new. */
size_t inherit_carry(struct lab *lab, struct annotated relative, const struct memo *memo,
                     struct alignment *alignment);
/* Takes over the fields that are still read although an edit has left them measuring another span. */
void inherit_adrift(struct lab *lab, struct annotated relative, const struct alignment *alignment);
/* Drops inherited relations that the target no longer reads, or that a resize contradicts. Most are checked
 * together, and one chosen by chance on its own, so that no error is handed down for ever. */
void inherit_verify(struct lab *lab);
/* Finds the bytes that were inert in the relative and are live here. Returns how many. */
size_t inherit_wake(struct lab *lab);
