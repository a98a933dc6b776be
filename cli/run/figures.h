/* figures: the wording of `run`'s status line and summary. No I/O but to the stream that it is given. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "proto/wire/report.h"

struct figures {
    uint64_t elapsed_ms;
    const struct worker_report *host;
    const json_t *campaign; /* the document of `status --json`; NULL while the coordinator does not answer */
};

/* The caller frees it. */
char *figures_line(const struct figures *figures);
void figures_print_summary(const struct figures *figures, FILE *stream);
