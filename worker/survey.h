/* survey: puts together what a worker reports about its host. */
#pragma once

#include "common/watch/watcher.h"
#include "worker/census/census.h"
#include "worker/fuzzers/fuzzers.h"
#include "worker/sync_folder.h"

struct survey_sources {
    const char *out;
    struct census *census;
    const struct watcher *watcher;
    struct sync_folder *sync;
    struct fuzzers *fuzzers; /* or NULL */
};

/* Fills in all but what the worker's core knows. The report borrows from the sources until the next survey.
 */
void survey_host(const struct survey_sources *sources, struct worker_report *report);
