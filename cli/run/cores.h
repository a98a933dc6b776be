/* cores: how `run` shares the machine between fuzzers and analyzers. No I/O. */
#pragma once

#include <sched.h>
#include <stdbool.h>

unsigned cores_default_analyzers(unsigned cores);
unsigned cores_default_fuzzers(unsigned cores, unsigned analyzers);
/* Takes out of `cpus` those that this many afl-fuzz will bind to, which are the lowest. False unless two or
 * more are left: afl-fuzz takes a process that is confined to one CPU for a claim on it. */
bool cores_leave_to_fuzzers(cpu_set_t *cpus, unsigned fuzzers);
