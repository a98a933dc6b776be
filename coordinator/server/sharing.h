/* sharing: which inputs are worth sending to the hosts that lack them. A host goes through the inputs in
 * their order, so it has the edges of all those before its cursor, and needs an input only for an edge that
 * none of them has. That is the same for every host, and is worked out once. Nothing is stored: a new
 * coordinator goes through the inputs again. */
#pragma once

#include "coordinator/store/store.h"

/* All zeros is the start. */
struct sharing {
    uint64_t generation; /* of the build whose edges these are */
    uint64_t decided;    /* the inputs up to this one */
    struct bit_set {
        uint8_t *bytes;
        size_t size;
    } shared, reached; /* by input, and by edge */
};

void sharing_clear(struct sharing *sharing);

/* Decides on some more committed inputs. Returns whether it could go on at once. With `has_analyzer`, it
 * stops for a while at an input whose edges are not known yet. */
bool sharing_advance(struct sharing *sharing, struct store *store, bool has_analyzer, uint64_t unix_ms);
/* For an input that has been decided on. */
bool sharing_includes(const struct sharing *sharing, uint64_t input);
/* Whether an input that has had no result until now may have been withheld for its name. */
bool sharing_has_given_up_on(struct store *store, uint64_t input, uint64_t unix_ms);
