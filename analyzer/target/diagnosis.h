/* diagnosis: explains a target that will not work. Its output is discarded in normal use, so this runs it
 * once more, by itself, to hear what it has to say. Each function sets *err. */
#pragma once

#include <stdatomic.h>

#include "analyzer/target/program.h"

/* It ended, or stayed `silent`, without starting a fork server. */
void diagnose_start(const struct program *program, bool silent, const atomic_bool *cancel, struct err *err);
/* It crashed on the input in `path`, with this wait status. */
void diagnose_crash(const struct program *program, const char *path, struct bytes input, int status,
                    struct err *err);
void diagnose_hang(const struct program *program, const char *path, uint64_t limit_us, struct err *err);
