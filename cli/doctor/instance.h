/* instance: how an afl-fuzz was started, as its folder tells it, and how to start it again with the mutator.
 */
#pragma once

#include "common/words.h"
#include "worker/census/afl_files.h"

struct instance {
    char *name;
    bool is_running;
    struct afl_figures figures;
    struct afl_setup setup;
    char *workdir;          /* NULL unless it is running, and ours to look at */
    struct words variables; /* "AFL_X=value", as the user set them */
    struct words arguments; /* afl-fuzz's own, then "--" and the target's */
    struct words target;    /* with @@ */
};

/* False, with nothing to free, unless `out`/`name` is an instance that has written its fuzzer_setup. */
bool instance_read(struct instance *instance, const char *out, const char *name);
void instance_free(struct instance *instance);
/* Whether it loads our mutator, and leaves the mutator's output alone. */
bool instance_is_attached(const struct instance *instance);
/* A shell command that resumes it with `mutator` beside its own mutators. The caller frees it. */
char *instance_resume_command(const struct instance *instance, const char *mutator);
/* A shell command that runs `words` in its working folder, if that is known. The caller frees it. */
char *instance_command(const struct instance *instance, const struct words *words);
