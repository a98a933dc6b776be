/* engine_log: what the end of a libFuzzer's output says. No I/O. */
#pragma once

#include "proto/bytes.h"

struct engine_figures {
    uint64_t executions, edges, corpus_size, executions_per_second;
    bool has_begun; /* it has read its corpus */
};

/* From the last line such as "#512 NEW cov: 40 ft: 61 corp: 9/80b exec/s: 256". Without one it changes
 * nothing. */
void engine_log_read_figures(const char *text, struct engine_figures *figures);
/* The line that best says why it ended; empty if there is no text. Borrowed. */
struct bytes engine_log_verdict(const char *text);
