/* runner: a target as the search sees it. It owns a fork server and a scratch folder, calibrates timeouts,
 * hides a fresh child's first run and replaces a dead server. One thread at a time. */
#pragma once

#include <errno.h>

#include "analyzer/search/executor.h"
#include "analyzer/target/handshake.h"
#include "analyzer/target/preparer.h"
#include "analyzer/target/program.h"

struct runner;

/* The err->code of a run that failed because the input itself takes the fork server or a post_process down.
 */
enum { RUNNER_KILLED_BY_INPUT = EOWNERDEAD };

struct runner_stats {
    uint64_t executions, crashes, hangs, restarts;
    uint64_t target_us; /* spent waiting for the target */
    int last_status;    /* of the last run, as from waitpid() */
    uint64_t last_limit_us;
    bool persistent; /* a child has been seen to outlive a run */
    bool varies;     /* two traces have differed: the target does look at its input */
    struct handshake handshake;
};

/* Starts the target. Borrows `program`, and `cancel`, which may be NULL: once another thread or a signal
 * handler sets it, runs fail with ECANCELED within about 100 ms. NULL on failure. */
struct runner *runner_create(const struct program *program, const atomic_bool *cancel, struct err *err);
void runner_destroy(struct runner *runner); /* accepts NULL */

/* Names the input that the next runs are about, and borrows it until runner_end(). It gets the full timeout;
 * everything else is a probe, and gets a few times what this input took. */
void runner_begin(struct runner *runner, struct bytes input);
/* The same, for bytes that a post_process has made already. */
void runner_begin_recorded(struct runner *runner, struct bytes input);
void runner_end(struct runner *runner);
/* As executor.run. The target gets what preparer.h makes of the input; one that is dropped reaches no edge.
 */
bool runner_run(struct runner *runner, struct bytes input, struct trace *trace, struct err *err);
/* The same, but a probe too is given the full timeout. */
bool runner_run_patiently(struct runner *runner, struct bytes input, struct trace *trace, struct err *err);
/* Runs exactly these bytes, and only once even in a fresh child. An input that takes the fork server down
 * counts as a crash. This is the only way to run a sanitizer or CmpLog build, which has no preparer of its
 * own. */
bool runner_run_once(struct runner *runner, struct bytes input, uint64_t limit_ms, struct trace *trace,
                     struct err *err);
/* What the target got in the last run. Borrowed until the next, and no longer than that run's input. */
struct bytes runner_last_prepared(const struct runner *runner);
/* A CmpLog build's, until the next run. NULL if the fork server did not outlive the last. */
uint8_t *runner_comparison_log(const struct runner *runner);
/* Valid while the runner is. */
struct preparer *runner_preparer(const struct runner *runner);
struct executor runner_executor(struct runner *runner);
const struct runner_stats *runner_stats(const struct runner *runner);
