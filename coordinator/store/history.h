/* history: the campaign's figures over time. The older a stretch, the fewer samples it keeps. */
#pragma once

#include "coordinator/store/store.h"

enum { MAX_HISTORY_SAMPLES = 2048 };

/* Records the store's facts, with these figures of the fuzzers'. */
void history_add(struct store *store, uint64_t unix_ms, uint64_t executions, uint64_t executions_per_second);

struct history_sample {
    uint64_t unix_ms, edges, executions_per_second, pending, inputs, analyzed, crashes;
};

/* False if there is no sample later than this. */
bool history_next(struct store *store, uint64_t after_ms, struct history_sample *sample);

struct history_point {
    uint64_t executions, edges;
};

/* The sample nearest to this many executions, of those after `earliest` many. False if there is none. */
bool history_point_by(struct store *store, uint64_t executions, uint64_t earliest,
                      struct history_point *point);
/* The executions per second when the fuzzers last ran; or 0. */
uint64_t history_last_speed(struct store *store);
