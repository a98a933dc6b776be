/* workplace: makes sure that starting afl-fuzz in an instance's folder neither wipes it nor hangs. */
#pragma once

#include <stdbool.h>

/* Whether the folder holds more than the seeds of a start that failed. It must then be resumed: starting
 * afresh would wipe it. */
bool workplace_has_work(const char *folder);
/* Whether any instance in `out`, ours or not, has a queue entry that a new fuzzer could start from. */
bool workplace_out_has_inputs(const char *out);
/* A full disk or a power cut can empty fuzzer_stats, and afl-fuzz then refuses to resume for good. We never
 * write inside an instance's folder, so this moves such a folder to OUT/.shiftwork/damaged/, and links its
 * crashes and hangs into OUT/NAME.damaged/, where they are still collected. Returns its queue, to start
 * afresh from, for the caller to free; NULL if nothing was moved. */
char *workplace_set_aside_if_damaged(const char *out, const char *name);
/* afl-fuzz waits for ever for the lock in OUT that it takes to pick a core, if its holder was killed. */
void workplace_clear_stale_lock(const char *out);
