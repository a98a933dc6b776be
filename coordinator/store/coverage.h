/* coverage: the union of the edges of the current build's results, and the smallest and the earliest input
 * that reach each.
 */
#pragma once

#include "coordinator/store/store.h"

struct coverage *coverage_create(void);
void coverage_destroy(struct coverage *coverage); /* accepts NULL */
/* Makes the copy in memory match the rows. */
void coverage_reload(struct store *store);

void coverage_add(struct store *store, uint64_t input, size_t size, struct bytes packed_edges,
                  uint64_t unix_ms);
/* How many edges no earlier input is known to reach. Its result must be current. */
size_t coverage_count_first_reached(struct store *store, uint64_t input);
void coverage_forget(struct store *store);
/* Every edge, store->facts.edges of them. A new one goes at the end, until a commit fails or the build
 * changes. */
const uint32_t *coverage_edges(const struct store *store);
/* A few inputs that together reach every edge. The caller frees them. */
uint64_t *coverage_cover(struct store *store, size_t *count);
