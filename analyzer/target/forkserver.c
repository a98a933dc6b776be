#include "analyzer/target/forkserver.h"

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analyzer/target/affinity.h"
#include "analyzer/target/comparison_log.h"
#include "analyzer/target/invocation.h"
#include "analyzer/target/patience.h"
#include "analyzer/target/segment.h"
#include "analyzer/target/strays.h"
#include "common/clock.h"
#include "common/memory.h"
#include "common/target/variables.h"

enum {
    UNSTATED_MAP_BYTES = 64 << 10,
    FIRST_MAP_BYTES = 8 << 20,
    MAX_MAP_BYTES = 256 << 20,
    PAGE_BYTES = 4096,
    ANSWER_US = 10000 * 1000, /* for a start, a fork or a kill */
};

enum child_state { CHILD_IDLE, CHILD_RUN, CHILD_DONE, CHILD_EXITED }; /* the futex word */

struct forkserver {
    const struct program *program;
    struct scratch *scratch;
    struct segment map, input, comparison_log;
    size_t map_capacity; /* the futex word lies just past it */
    struct channel channel;
    struct process process;
    struct handshake handshake;
    struct affinity affinity;
    pid_t child; /* 0 when none is alive */
    bool killed_child;
};

static uint64_t number_from_environment(const struct forkserver *server, const char *name, uint64_t fallback)
{
    const char *text = variables_get(&server->program->target.environment, name);
    uint64_t number = text ? strtoull(text, NULL, 10) : 0;
    return number ? number : fallback;
}

static bool launch(struct forkserver *server, struct err *err)
{
    const struct program *program = server->program;
    struct words arguments = invocation_arguments(program, TO_SERVE, scratch_input_path(server->scratch));
    struct words environment = invocation_environment(program, TO_SERVE);
    variables_put(&environment, must_format("__AFL_SHM_ID=%d", server->map.id));
    variables_put(&environment, must_format("AFL_MAP_SIZE=%zu", server->map_capacity));
    if (!(program->libfuzzer_style && invocation_uses_file(program, TO_SERVE)))
        variables_put(&environment, must_format("__AFL_SHM_FUZZ_ID=%d", server->input.id));
    if (program->logs_comparisons)
        variables_put(&environment, must_format("__AFL_CMPLOG_SHM_ID=%d", server->comparison_log.id));
    if (program->persistent && !target_has_switch(&program->target, "AFL_OLD_CHILD_SYNC"))
        variables_put(&environment, must_format("AFL_CHILD_SYNC_SHM=%zu", server->map_capacity));
    struct launch plan = {.program = program,
                          .arguments = arguments.items,
                          .environment = environment.items,
                          .scratch = server->scratch,
                          .input_fd = scratch_input_fd(server->scratch),
                          .output_fd = -1,
                          .control_fd = server->channel.control[0],
                          .status_fd = server->channel.status[1]};
    bool started = process_start(&server->process, &plan, err);
    channel_hand_over(&server->channel);
    words_free(&arguments);
    words_free(&environment);
    return started;
}

static void shut_down(struct forkserver *server)
{
    process_end(&server->process);
    channel_close(&server->channel);
    segment_destroy(&server->map);
    segment_destroy(&server->input);
    segment_destroy(&server->comparison_log);
}

static enum greeting boot(struct forkserver *server, const atomic_bool *cancel, struct err *err)
{
    if (!channel_open(&server->channel, cancel, err) ||
        !segment_create(&server->map, server->map_capacity + PAGE_BYTES, err) ||
        !segment_create(&server->input, sizeof(uint32_t) + MAX_INPUT_BYTES, err) ||
        (server->program->logs_comparisons &&
         !segment_create(&server->comparison_log, COMPARISON_LOG_BYTES, err)) ||
        !launch(server, err))
        return GREETING_FAILED;
    uint64_t wait_ms = number_from_environment(server, "AFL_FORKSRV_INIT_TMOUT",
                                               ANSWER_US / 1000 + 10 * server->program->target.timeout_ms);
    struct handshake *handshake = &server->handshake;
    enum greeting greeting = handshake_perform(&server->channel, wait_ms * 1000, handshake, err);
    if (greeting == GREETING_FAILED)
        err_add_context(err, "cannot run the target %s", server->program->name);
    if (greeting != GREETING_DONE)
        return greeting;
    if (!handshake->map_size)
        handshake->map_size = number_from_environment(server, "AFL_MAP_SIZE", UNSTATED_MAP_BYTES);
    /* The runtime does not always check this itself. */
    return handshake->map_size > server->map_capacity ? GREETING_WANTS_LARGER_MAP : GREETING_DONE;
}

struct forkserver *forkserver_start(const struct program *program, struct scratch *scratch,
                                    const atomic_bool *cancel, enum greeting *greeting, struct err *err)
{
    struct forkserver *server = must_alloc(1, sizeof *server);
    *server = (struct forkserver){.program = program, .scratch = scratch, .map_capacity = FIRST_MAP_BYTES};
    while ((*greeting = boot(server, cancel, err)) == GREETING_WANTS_LARGER_MAP &&
           server->map_capacity < MAX_MAP_BYTES) {
        shut_down(server);
        server->map_capacity *= 2;
    }
    if (*greeting == GREETING_DONE) {
        memset(server->map.data, 0, server->handshake.map_size); /* a deferred server has run code already */
        return server;
    }
    if (channel_is_cancelled(&server->channel)) {
        *greeting = GREETING_FAILED;
        err_errno(err, ECANCELED, "start the target %s", program->name);
    } else if (*greeting == GREETING_WANTS_LARGER_MAP) {
        err_set(err, "the target %s needs a coverage map of over %d MiB", program->name, MAX_MAP_BYTES >> 20);
        err_add_fix(err, "instrument less of it, with AFL_LLVM_ALLOWLIST");
    } else if (*greeting != GREETING_FAILED) {
        err_set(err, "the target %s starts no fork server", program->name);
    }
    forkserver_stop(server);
    return NULL;
}

void forkserver_stop(struct forkserver *server)
{
    if (!server)
        return;
    affinity_release(&server->affinity, 0, 0);
    shut_down(server);
    free(server);
}

const struct handshake *forkserver_handshake(const struct forkserver *server)
{
    return &server->handshake;
}

uint8_t *forkserver_map(struct forkserver *server)
{
    return server->map.data;
}

uint8_t *forkserver_comparison_log(struct forkserver *server)
{
    return server->comparison_log.data;
}

bool forkserver_has_child(const struct forkserver *server)
{
    return server->child != 0;
}

uint64_t forkserver_child_growth(const struct forkserver *server)
{
    struct process_sample parent, child;
    if (!server->child || !process_sample(server->child, &child) ||
        !process_sample(server->process.pid, &parent))
        return 0;
    return child.resident_bytes > parent.resident_bytes ? child.resident_bytes - parent.resident_bytes : 0;
}

size_t forkserver_strays(const struct forkserver *server)
{
    return strays_count(server->process.mark, server->process.pid);
}

void forkserver_rest(struct forkserver *server)
{
    affinity_release(&server->affinity, server->process.pid, server->child);
}

static bool lost(const struct forkserver *server, enum wait_result why, struct err *err)
{
    if (why == WAIT_CANCELLED)
        return err_errno(err, ECANCELED, "run the target %s", server->program->name);
    return err_set(err, "the fork server of %s %s", server->program->name,
                   why == WAIT_TIMED_OUT ? "stopped answering" : "died");
}

static bool deliver(struct forkserver *server, struct bytes input, struct err *err)
{
    if (!server->handshake.shared_input)
        return scratch_write_input(server->scratch, input, err);
    uint32_t size = (uint32_t)input.size;
    memcpy(server->input.data, &size, sizeof size);
    if (size)
        memcpy(server->input.data + sizeof size, input.data, size);
    return true;
}

static _Atomic uint32_t *futex_word(struct forkserver *server)
{
    return (_Atomic uint32_t *)(void *)(server->map.data + server->map_capacity);
}

/* Has the server fork a child, or resume its stopped one. */
static bool ask_server(struct forkserver *server, struct err *err)
{
    uint32_t word = 0;
    enum wait_result result = channel_send(&server->channel, server->killed_child)
                                  ? channel_receive(&server->channel, &word, sizeof word, ANSWER_US)
                                  : WAIT_TIMED_OUT;
    server->killed_child = false;
    if (result != WAIT_DONE)
        return lost(server, result, err);
    if (handshake_is_error(word, err))
        return err_wrap(err, "cannot run the target %s", server->program->name);
    /* We may have to kill this pid, so a new one must be the target's own. */
    pid_t pid = (pid_t)word, group = pid > 1 && pid != server->child ? getpgid(pid) : -1;
    if (pid <= 1 || (group >= 0 && group != server->process.pid && group != pid))
        return err_set(err, "the fork server of %s named %d as its child", server->program->name, pid);
    server->child = pid;
    return true;
}

static bool begin_run(struct forkserver *server, struct err *err)
{
    if (!server->handshake.futex || !server->child)
        return ask_server(server, err);
    /* If the child has died while it waited, the word says so already, and must go on saying so. */
    uint32_t expected = CHILD_DONE;
    if (atomic_compare_exchange_strong(futex_word(server), &expected, CHILD_RUN))
        syscall(SYS_futex, futex_word(server), FUTEX_WAKE, 1, NULL, NULL, 0);
    return true;
}

static enum wait_result await_status(struct forkserver *server, uint64_t wait_us, int *status)
{
    enum wait_result result = channel_receive(&server->channel, status, sizeof *status, wait_us);
    if (result == WAIT_DONE && WIFSTOPPED(*status))
        *status = 0;
    else if (result == WAIT_DONE)
        server->child = 0;
    return result;
}

/* Waits for the word to reach `wanted`, or a later state. */
static enum wait_result await_futex(struct forkserver *server, enum child_state wanted, uint64_t wait_us,
                                    int *status)
{
    _Atomic uint32_t *word = futex_word(server);
    struct timespec wait = {(time_t)(wait_us / 1000000), (long)(wait_us % 1000000) * 1000};
    uint32_t state;
    while ((state = atomic_load(word)) < wanted)
        if (syscall(SYS_futex, word, FUTEX_WAIT, state, &wait, NULL, 0) != 0 && errno == ETIMEDOUT)
            return channel_is_cancelled(&server->channel) ? WAIT_CANCELLED : WAIT_TIMED_OUT;
    if (state == CHILD_DONE)
        return WAIT_DONE;
    enum wait_result result = await_status(server, ANSWER_US, status);
    atomic_store(word, CHILD_IDLE);
    return result == WAIT_TIMED_OUT ? WAIT_CLOSED : result;
}

static enum wait_result await_child(struct forkserver *server, enum child_state wanted, uint64_t wait_us,
                                    int *status)
{
    if (!server->handshake.futex)
        return await_status(server, wait_us, status);
    enum wait_result result = await_futex(server, wanted, wait_us, status);
    /* A dead server wakes nobody. */
    return result == WAIT_TIMED_OUT && channel_is_closed(&server->channel) ? WAIT_CLOSED : result;
}

static enum wait_result kill_child(struct forkserver *server, struct execution *execution)
{
    kill(server->child, SIGKILL);
    enum wait_result result = WAIT_TIMED_OUT;
    for (uint64_t waited_us = 0; result == WAIT_TIMED_OUT && waited_us < ANSWER_US; waited_us += MAX_WAIT_US)
        result = await_child(server, CHILD_EXITED, MAX_WAIT_US, &execution->status);
    /* It may have ended by itself in that instant. */
    execution->timed_out = WIFSIGNALED(execution->status) && WTERMSIG(execution->status) == SIGKILL;
    server->child = 0;
    server->killed_child = true;
    return result;
}

static enum wait_result finish_run(struct forkserver *server, uint64_t limit_us, struct execution *execution)
{
    struct run_timer run_timer = {.limit_us = limit_us};
    for (;;) {
        enum wait_result result =
            await_child(server, CHILD_DONE, run_timer_wait_us(&run_timer), &execution->status);
        if (result != WAIT_TIMED_OUT)
            return result;
        forkserver_rest(server); /* it may be late because its core is taken */
        struct process_sample sample;
        if (run_timer_expired(&run_timer, process_sample(server->child, &sample) ? &sample : NULL))
            return kill_child(server, execution);
    }
}

bool forkserver_run(struct forkserver *server, struct bytes input, uint64_t limit_us,
                    struct execution *execution, struct err *err)
{
    *execution = (struct execution){0};
    if (!deliver(server, input, err))
        return false;
    uint64_t began_us = clock_monotonic_us();
    if (!begin_run(server, err))
        return false;
    enum wait_result result = finish_run(server, limit_us, execution);
    if (result != WAIT_DONE)
        return lost(server, result, err);
    uint64_t now_us = clock_monotonic_us();
    execution->elapsed_us = now_us - began_us;
    affinity_step(&server->affinity, server->process.pid, server->child, now_us);
    return true;
}
