/* known_inputs: the relations of the inputs that the engine picks, kept in memory under a quick hash. An
 * engine picks thousands a second, and asking the database takes longer than many targets do. */
#pragma once

#include "worker/mutator/relations/lookup.h"

struct known_inputs;

struct known_inputs *
known_inputs_create(struct local_reader *reader);      /* borrows it; NULL when out of memory */
void known_inputs_destroy(struct known_inputs *known); /* accepts NULL */

/* Two inputs that share a hash only get relations that do not hold. Those are borrowed until the next call.
 * It asks the database for a small share of the time at most, and has the caller send a few wants a second at
 * most. */
struct lookup_answer known_inputs_pick(struct known_inputs *known, struct bytes input, uint64_t hash,
                                       uint64_t now_us, bool *is_first_hit);
