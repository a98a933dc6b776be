/* invocation: the arguments and the environment that a target is started with. The caller frees each. */
#pragma once

#include "analyzer/target/program.h"
#include "common/words.h"

enum purpose {
    TO_SERVE,  /* behind a fork server, as afl-fuzz runs it: sanitizers abort at once */
    TO_REPLAY, /* by itself, on one input: sanitizers report in full */
};

/* With `input_path` in place of "@@". */
struct words invocation_arguments(const struct program *program, enum purpose purpose,
                                  const char *input_path);
/* Whether a replay takes its input from a file among the arguments, and not from standard input. */
bool invocation_replays_file(const struct program *program);
/* Our own environment, without shiftwork's variables or those of any fork server above us. */
struct words invocation_environment(const struct program *program, enum purpose purpose);
