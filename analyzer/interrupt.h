/* interrupt: lets a command without an event loop clean up after Ctrl-C. */
#pragma once

#include <stdatomic.h>

#include "common/err.h"

/* The flag becomes true on SIGINT, SIGTERM or SIGHUP. A second such signal ends the process at once. */
const atomic_bool *interrupt_catch(void);
