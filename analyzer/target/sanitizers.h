/* sanitizers: the options that each version of afl-fuzz gives a target's sanitizers, and what a replay
 * changes in them. The facts are from the environments that targets saw under 4.04c, 4.21c and 5.02c. */
#pragma once

#include "analyzer/target/invocation.h"

/* Sets the *SAN_OPTIONS in `environment`, which holds the user's own. */
void sanitizers_set_options(struct words *environment, const struct program *program, enum purpose purpose);
/* Puts variables such as "ASAN_OPTIONS=a=1" into our own environment, so that afl-fuzz accepts them and keeps
 * its defaults for all else. What the user has set there wins. */
void sanitizers_add_to_environment(const struct words *additions);
