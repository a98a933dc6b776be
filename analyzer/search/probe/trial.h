/* trial: runs probes within a budget, and measures each against the input's own run. */
#pragma once

#include "analyzer/search/executor.h"

/* Harm is how much of the input's own run a probe lost. A missing edge counts this much, and an edge that
 * was hit less often a part of it: in a loop over records, counts alone show where the parser gave up. */
enum { HARM_OF_EDGE = 16, HARM_TOTAL = 1 << 28 };

struct reading {
    uint32_t harm;   /* HARM_TOTAL for a crash, a hang, or a probe that was not run */
    uint32_t lost;   /* how many of the input's own edges are missing */
    uint32_t gained; /* how many stable edges it reached that the input does not */
    /* These two are sums of a hash for each edge, so like differences give equal differences. */
    uint64_t signature; /* equal for probes that hit the same stable edges equally often */
    uint64_t path;      /* equal for probes that reached the same stable edges; 0 for the input's own */
};

/* Turns a probe of a region's decoded bytes into the input that is run. With no `wrap`, a probe is that
 * input. */
struct envelope {
    struct bytes (*wrap)(void *context, struct bytes probe);
    void *context;
};

struct trial;

struct trial *trial_create(struct executor executor);
void trial_destroy(struct trial *trial); /* accepts NULL */

/* Starts on an input: runs it, more than once where that is needed to find unstable edges, and fills in the
 * result's outcome and edges. A limit of 0 is none. If the executor fails, now or later, *err says why. */
void trial_begin(struct trial *trial, struct bytes input, uint64_t budget_ms, uint64_t budget_executions,
                 struct result *result, struct err *err);
/* Measures later probes against this input instead, and runs both it and them in this envelope. False if it
 * does not run to its end. */
bool trial_rebase(struct trial *trial, struct bytes input, struct envelope envelope);
/* Gives a trial that has run out of time this much more. False for any other. */
bool trial_prolong(struct trial *trial, uint64_t extra_ms);
/* Ends the trial if its time is up or the executor is cancelled. */
void trial_check_time(struct trial *trial);
/* Once this is true, probes are not run, and what they seem to show must not be believed. */
bool trial_is_over(const struct trial *trial);
bool trial_has_failed(const struct trial *trial);
/* Since trial_begin(). */
uint64_t trial_executions(const struct trial *trial);
/* The input's own edges: the stable ones that a one-byte input does not reach. */
uint32_t trial_own_edges(const struct trial *trial);
/* The most harm that chance alone has been seen to do on this target, after masking. */
uint32_t trial_noise(const struct trial *trial);
/* Whether the target has lately shown unstable edges that were not masked yet. */
bool trial_is_noisy(const struct trial *trial);
/* How many of the input's edges no earlier one reached. */
uint32_t trial_unseen_edges(const struct trial *trial);
/* How many probes the executor has kept, of all inputs. */
uint64_t trial_finds(const struct trial *trial);

/* What the target compares when it runs the probe. Only if the executor can tell. */
struct comparisons trial_compare(struct trial *trial, struct bytes probe);
/* A probe that this input has already had is answered from memory. */
struct reading trial_run(struct trial *trial, struct bytes probe);
/* Always runs. Afterwards, trial_mark_lost() notes the own edges that the probe lost, and trial_regained()
 * counts the noted ones that it reached. */
struct reading trial_run_afresh(struct trial *trial, struct bytes probe);
void trial_mark_lost(struct trial *trial);
uint32_t trial_regained(const struct trial *trial);
