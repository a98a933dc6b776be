/* sizing: how many analyzer slots the campaign needs. Pure. */
#pragma once

#include <stdint.h>

struct workload {
    uint64_t slots; /* of the connected analyzers */
    uint64_t waiting, backlog_age_ms;
    uint64_t arrivals, window_ms; /* new inputs, in that much recent time */
    double seconds_per_job;       /* 0 before the first */
};

struct sizing {
    const char *action; /* "add", "keep" or "remove" */
    uint64_t slots;     /* how many to have */
};

struct sizing sizing_advise(const struct workload *load);
