/* comparer: runs inputs on a CmpLog build, and tells what they were compared with. Analysis does not depend
 * on it, so a build that cannot be used costs a warning and no job. One thread at a time. */
#pragma once

#include "analyzer/search/comparison.h"
#include "analyzer/target/runner.h"

/* What every slot loads the build from, at each start: it may come late, or be built again. */
struct cmplog_source {
    char *path;
    char *const *words; /* as for program_load() */
    const struct target_settings *settings;
    const struct shield *shield;
    atomic_bool is_failing; /* so that only one slot warns */
};

struct comparer;

/* Borrows its arguments. The build is started for the first input. */
struct comparer *comparer_create(struct cmplog_source *source, const atomic_bool *cancel);
void comparer_destroy(struct comparer *comparer); /* accepts NULL */
/* After a failure, for twice as long each time. */
bool comparer_is_paused(const struct comparer *comparer);
/* Runs exactly these bytes. Call only while it is not paused. */
struct comparisons comparer_run(struct comparer *comparer, struct bytes input, uint64_t limit_ms);
/* Call before leaving it idle. Accepts NULL. */
void comparer_rest(struct comparer *comparer);
