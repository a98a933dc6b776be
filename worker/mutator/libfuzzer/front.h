/* front: our mutator, for engines that hand over a buffer and say no more. They tell neither which input they
 * have picked nor what joined their corpus, so it works out both from the buffers. One thread. It never
 * waits. */
#pragma once

#include "worker/mutator/libfuzzer/host.h"
#include "worker/mutator/reporter.h"

struct front;

/* NULL when out of memory. */
struct front *front_create(const struct instance *instance, enum engine engine, engine_mutator *mutate,
                           uint64_t seed);
void front_destroy(struct front *front); /* accepts NULL */

/* Makes a mutant in place, ours or the engine's. Returns its size. */
size_t front_mutate(struct front *front, uint8_t *data, size_t size, size_t max_size);
/* The same into `out`, with a partner to splice from. Returns 0 when it is the engine's turn. */
size_t front_cross(struct front *front, struct bytes input, struct bytes partner, uint8_t *out,
                   size_t max_size);
/* Tells the worker its counts, which it otherwise does once a second. */
void front_report(struct front *front);
