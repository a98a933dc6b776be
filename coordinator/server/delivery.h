/* delivery: what goes to workers: relations, analyzers' finds, and the pages that they fetch. Each worker has
 * a window, so one that stalls holds up nobody and costs little memory. */
#pragma once

#include "coordinator/fleet.h"
#include "coordinator/policy.h"
#include "coordinator/server/peers.h"
#include "coordinator/store/holdings.h"

struct delivery_desk;

/* Borrows the first four. `seed` chooses the samples. */
struct delivery_desk *delivery_create(struct store *store, struct fleet *fleet, struct peers *peers,
                                      const struct coordinator_policy *policy, uint64_t seed);
void delivery_destroy(struct delivery_desk *desk); /* accepts NULL; every worker must have left */

void delivery_join(struct peer *worker);
void delivery_leave(struct delivery_desk *desk, struct peer *worker);

/* The input's relations are owed to this worker, or to all that hold it. */
void delivery_owe(struct delivery_desk *desk, struct peer *worker, uint64_t input);
void delivery_owe_holders(struct delivery_desk *desk, uint64_t input, enum owed what);
/* A damaged input has been mended: workers are owed what could not be sent meanwhile. */
void delivery_owe_mended(struct delivery_desk *desk, uint64_t input, bool shares_corpus);
/* Its analysis has brought the campaign an edge. If hosts may have passed over it, on the strength of an
 * earlier build's result or of its name, it is owed to them. */
void delivery_owe_new_edges(struct delivery_desk *desk, uint64_t input, bool had_result, uint64_t unix_ms);
/* Owes an input to the fuzzers of every connected worker. False if there is none. */
bool delivery_owe_added(struct delivery_desk *desk, uint64_t input);
/* More damage has been set aside: every worker is to be asked for it. */
void delivery_ask_for_damaged(struct delivery_desk *desk);
void delivery_take_fetch(struct peer *worker, const struct fetch *fetch);
void delivery_take_ack(struct delivery_desk *desk, struct peer *worker, uint64_t through);

/* Sends what there is room for. Call it only when every input is committed. Returns when it is next due. */
uint64_t delivery_step(struct delivery_desk *desk, uint64_t now_ms, uint64_t unix_ms);
