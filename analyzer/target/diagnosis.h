/* diagnosis: explains a target that will not work. Its output is discarded in normal use, so this runs it
 * once more by itself to hear what it has to say. */
#pragma once

#include <stdatomic.h>

#include "analyzer/target/program.h"

/* Sets *err for a target that ended, or stayed `silent`, without starting a fork server. */
void diagnose_start(const struct program *program, bool silent, const atomic_bool *cancel, struct err *err);
