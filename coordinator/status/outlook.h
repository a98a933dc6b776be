/* outlook: whether a campaign is worth going on with, and what its coverage is owed to. */
#pragma once

#include <jansson.h>

#include "coordinator/fleet.h"
#include "coordinator/store/history.h"

/* How many more edges `more` executions would bring, if each doubling of the executions brings as many as it
 * did between the two points. False if they are too close to tell. */
bool outlook_estimate(struct history_point earlier, struct history_point now, double more, double *edges);

/* The "outlook" and the "edges_by" of `status --json`. The caller owns them. */
json_t *outlook_json(struct store *store, const struct fleet *fleet);
json_t *outlook_credit_json(const struct store_facts *facts);
