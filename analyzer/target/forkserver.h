/* forkserver: one running copy of an AFL++ target, and single runs of it, just as they happen. One thread. */
#pragma once

#include "analyzer/target/handshake.h"
#include "analyzer/target/program.h"
#include "analyzer/target/scratch.h"

struct forkserver;

struct execution {
    int status;     /* as from waitpid(); 0 when the child lives on */
    bool timed_out; /* we killed it */
    uint64_t elapsed_us;
};

/* Borrows its arguments. `cancel` may be NULL; once it is true, waits fail with ECANCELED. NULL on failure,
 * with *greeting telling how far the target got. */
struct forkserver *forkserver_start(const struct program *program, struct scratch *scratch,
                                    const atomic_bool *cancel, enum greeting *greeting, struct err *err);
/* Leaves no process and no shared memory behind. Accepts NULL. */
void forkserver_stop(struct forkserver *server);

/* What the target offered. Its map_size is never 0. */
const struct handshake *forkserver_handshake(const struct forkserver *server);
/* Zero at the start. The caller clears it after each run. */
uint8_t *forkserver_map(struct forkserver *server);
/* For comparison_log.h. NULL unless the program is a CmpLog build. */
uint8_t *forkserver_comparison_log(struct forkserver *server);
/* Whether a persistent child is waiting for the next input. */
bool forkserver_has_child(const struct forkserver *server);

/* How much more memory that child holds than the server that forked it. */
uint64_t forkserver_child_growth(const struct forkserver *server);
/* How many processes the target has left outside its process group. */
size_t forkserver_strays(const struct forkserver *server);

/* After false the server is of no more use. */
bool forkserver_run(struct forkserver *server, struct bytes input, uint64_t limit_us,
                    struct execution *execution, struct err *err);
/* Call before leaving it idle (see affinity.h). */
void forkserver_rest(struct forkserver *server);
