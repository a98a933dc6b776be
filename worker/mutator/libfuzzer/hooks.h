/* hooks: the functions that libFuzzer, and LibAFL in its likeness, look for in the program. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Weak, so that a harness's own takes their place when both are linked. */
#define HOOK __attribute__((visibility("default"), weak))

HOOK size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
HOOK size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *partner,
                                      size_t partner_size, uint8_t *out, size_t max_size, unsigned seed);
/* Lets one copy of this code know another. */
HOOK extern const char shiftwork_libfuzzer_front[];
