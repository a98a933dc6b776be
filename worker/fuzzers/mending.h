/* mending: puts the folder of a fuzzer that shiftwork runs into a state from which afl-fuzz starts and loses
 * nothing, whatever a kill, a full disk or a power cut left there. Each step may itself be cut short, and
 * done again. Nothing else writes in an instance's folder. */
#pragma once

#include "common/err.h"
#include "proto/digest.h"

/* Call before each start; a folder that is not there needs nothing. After false, afl-fuzz must not be
 * started, and err->code is EWOULDBLOCK if another is using the folder. */
bool mending_prepare(const char *folder, struct err *err);
/* Call after that. The file `record` tells which build the fuzzer last ran. On any other it must choose its
 * timeout anew, or a slower build would time out on every run. */
bool mending_follow_build(const char *folder, const char *record, const struct digest *build,
                          struct err *err);
/* Removes what only makes a resume faster, after a resume that failed. */
void mending_drop_caches(const char *folder);
