#include "coordinator/status/sizing.h"

#include <math.h>

enum {
    DRAIN_WITHIN_S = 600,
    BUSY_PERCENT = 70,        /* finds come in bursts, so slots are not planned full */
    ADD_AFTER_MS = 60000,     /* a younger backlog is such a burst */
    REMOVE_AFTER_MS = 300000, /* of evidence */
    MOST_SLOTS_ADVISED = 100000,
};

static uint64_t slots_needed(const struct workload *load)
{
    double arriving_per_s = load->window_ms ? 1000.0 * (double)load->arrivals / (double)load->window_ms : 0;
    double jobs_per_s = arriving_per_s + (double)load->waiting / DRAIN_WITHIN_S;
    double slots = ceil(jobs_per_s * load->seconds_per_job * 100 / BUSY_PERCENT);
    return (uint64_t)fmin(fmax(slots, 1), MOST_SLOTS_ADVISED);
}

struct sizing sizing_advise(const struct workload *load)
{
    uint64_t needed = slots_needed(load);
    if (needed > load->slots && (load->slots == 0 || load->backlog_age_ms >= ADD_AFTER_MS))
        return (struct sizing){"add", needed};
    /* Only when half would do, so that following the advice does not reverse it. */
    if (2 * needed <= load->slots && load->window_ms >= REMOVE_AFTER_MS &&
        load->backlog_age_ms < ADD_AFTER_MS)
        return (struct sizing){"remove", needed};
    return (struct sizing){"keep", load->slots};
}
