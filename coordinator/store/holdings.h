/* holdings: which worker holds which input, and what is owed to workers until they acknowledge it. A `node`
 * here is a row of the nodes table. */
#pragma once

#include "coordinator/store/store.h"

void holdings_add(struct store *store, uint64_t input, uint64_t node);
bool holdings_contain(struct store *store, uint64_t input, uint64_t node);
/* Calls `visit` with each node that holds the input. It may include retired ones. */
void holdings_visit(struct store *store, uint64_t input, void (*visit)(void *context, uint64_t node),
                    void *context);
/* Drops what is owed to a retired node, and has holdings_sweep() drop what it held. */
void holdings_retire(struct store *store, uint64_t node);
/* Goes a little further. Returns whether there is more to do. */
bool holdings_sweep(struct store *store);

/* The outbox: what a worker is owed about an input. Its ids rise. These values are stored. */
enum owed {
    OWED_RELATIONS,
    OWED_CHANGED_RELATIONS, /* it was owed earlier ones, and so the content too */
    OWED_CONTENT,           /* pages of the corpus passed the input over while it was damaged */
    OWED_ADDED,             /* a user added it, and the fuzzers are to run it now */
};

struct outbox_row {
    uint64_t id, input;
    enum owed what;
};

void outbox_add(struct store *store, uint64_t node, uint64_t input, enum owed what);
/* False if the node has no entry after this id. */
bool outbox_next(struct store *store, uint64_t node, uint64_t after, struct outbox_row *entry);
void outbox_remove_through(struct store *store, uint64_t node, uint64_t id);

/* An analyzer's find that no worker has acknowledged. Its subject is an input or, if it crashed, a crash. */
struct find_row {
    uint64_t id;
    enum outcome outcome;
    uint64_t subject, parent;
};

void finds_add(struct store *store, const struct find_row *find);
/* False if there is none after this id. */
bool finds_next(struct store *store, uint64_t after, struct find_row *find);
void finds_remove_through(struct store *store, uint64_t id);
