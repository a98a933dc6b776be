/* novelty: which edges have been seen, so that a probe which reaches another is known for a find. Any thread.
 */
#pragma once

#include "analyzer/search/executor.h"

struct novelty;

struct novelty *novelty_create(size_t map_size);
void novelty_destroy(struct novelty *novelty); /* accepts NULL */
size_t novelty_map_size(const struct novelty *novelty);
/* Adds the campaign's edges, as from edges_pack(). */
void novelty_learn(struct novelty *novelty, struct bytes packed);
void novelty_forget(struct novelty *novelty);
/* Notes the trace's edges. True, for one caller only, if one of them is new: among crashes for a crash, and
 * otherwise to the campaign. A hang's edges are new only once, but stay new to a run that ends. */
bool novelty_claim(struct novelty *novelty, const struct trace *trace);
