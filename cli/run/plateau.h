/* plateau: ends `run` when the campaign has found no new edge and no new bug for a given time. */
#pragma once

#include <jansson.h>

#include "cli/fuzzing.h"

/* All zeros at first. */
struct plateau_clock {
    uint64_t edges, bugs;
    uint64_t looked_ms, still_ms;
};

/* Takes the campaign's latest status. Returns whether it has now stood still for `limit_ms`. */
bool plateau_is_reached(struct plateau_clock *clock, const json_t *status, uint64_t now_ms,
                        uint64_t limit_ms);

struct plateau {
    struct fuzzing *fuzzing;
    struct link *link; /* NULL: not started */
    uv_timer_t timer;
    uint64_t limit_ms;
    bool is_asking;
    struct plateau_clock clock;
};

/* Calls fuzzing_ask_to_stop() when it is time. Do not move the plateau after this. */
bool plateau_start(struct plateau *plateau, struct fuzzing *fuzzing, uint64_t limit_s, struct err *err);
/* The loop must run on before its memory is released. Harmless if it was never started. */
void plateau_close(struct plateau *plateau);
