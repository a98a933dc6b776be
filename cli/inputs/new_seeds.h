/* new_seeds: a fuzzer that resumes does not read -i again, so this adds to the campaign what the host has not
 * had. It works beside the fuzzers, and waits for as long as the coordinator is away. */
#pragma once

#include "worker/worker.h"

struct new_seeds;

/* Borrows all of these. Returns NULL, after a warning, if `path` cannot be read. */
struct new_seeds *new_seeds_start(uv_loop_t *loop, const char *path, struct worker *worker,
                                  const struct link_settings *coordinator);
/* Accepts NULL. The loop must run on afterwards. */
void new_seeds_stop(struct new_seeds *seeds);
