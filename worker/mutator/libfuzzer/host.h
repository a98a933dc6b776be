/* host: learns what it must of the fuzzer whose process this is. `caller` is an address in its engine. */
#pragma once

#include "worker/local/layout.h"
#include "worker/mutator/instance.h"

typedef size_t engine_mutator(uint8_t *data, size_t size, size_t max_size);

/* LLVMFuzzerMutate, which libFuzzer does not export. NULL if the symbols have been stripped. */
engine_mutator *host_find_mutator(const void *caller);
enum engine host_engine(const void *caller);
/* From the environment and the command line. False when this process has no folder in an OUT. */
bool host_discover(struct instance *instance);
/* libFuzzer has dropped its own mutations for ours, and only a new start undoes that. Returns only on
 * failure. */
void host_start_again_without_us(void);
