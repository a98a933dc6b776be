/* unwind: reads the stack of a traced thread that a signal has stopped. */
#pragma once

#include <signal.h>

#include "analyzer/crash/symbols.h"

/* Call from the tracing thread. Replaces *stack, which ends early where the program has overwritten its own.
 */
void unwind_thread(pid_t thread, const siginfo_t *signal, struct symbols *symbols, struct stack *stack);
