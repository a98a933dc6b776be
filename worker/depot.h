/* depot: the worker's folder, OUT/.shiftwork, and all that it leaves on the host for the fuzzers: relations
 * and finds for the mutators, shared inputs, and seeds. One thread. */
#pragma once

#include "proto/wire/message.h"
#include "worker/local/writer.h"
#include "worker/sync_folder.h"

/* Callers read the first three. */
struct depot {
    char *folder;
    char *seeds;
    struct sync_folder *sync;

    int lock;
    struct local_writer *writer; /* NULL while it cannot be opened */
    bool has_failed;             /* the open batch */
    struct err failure;
    bool has_news; /* the open batch holds something that a fuzzer can use */
    bool was_remade;
    bool must_prove_space; /* a write has failed: an empty batch would succeed, and prove nothing */
};

/* Creates OUT and our folder in it, and takes the worker's lock: err->code is EWOULDBLOCK if another process
 * has that. Close the depot whatever the result. */
bool depot_open(struct depot *depot, const char *out, struct err *err);
void depot_close(struct depot *depot);

/* As the ports of the same names in core.h. */
void depot_put_relations(struct depot *depot, const struct relations_message *relations);
void depot_put_find(struct depot *depot, struct bytes content);
bool depot_publish(struct depot *depot, struct err *err);
bool depot_put_shared(struct depot *depot, struct bytes content, bool is_seed, struct err *err);

/* Results with no relations only stop a mutator from asking, so publishing leaves a batch of nothing else
 * open: on a target with nothing to learn that saves a commit per input. Call this soon after. */
void depot_flush(struct depot *depot);
/* Makes the mutators' database anew if it was deleted or damaged. True, once, when it needs filling again. */
bool depot_mend(struct depot *depot);
void depot_clear_seeds(const struct depot *depot);
