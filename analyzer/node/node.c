#include "analyzer/node/node.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analyzer/node/core.h"
#include "analyzer/node/slot.h"
#include "analyzer/target/invocation.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/stop_signals.h"
#include "common/words.h"

enum {
    STALL_MS = LEASE_MS / 2,
    STALL_TIMEOUTS = 16,    /* one probe can take a restart of the target and several runs */
    CONGESTED_LOOK_MS = 50, /* while the coordinator is behind */
};

struct node {
    const struct node_config *config;
    struct workshop workshop;
    struct slot_thread **slots;
    struct analyzer_core *core;
    struct link *link;
    uv_loop_t loop;
    uv_async_t posted;
    uv_timer_t timer;
    struct err *failure; /* why it stopped by itself */
};

static void start_job(void *context, unsigned slot, const struct job *job)
{
    struct node *node = context;
    slot_assign(node->slots[slot], job);
}

static struct analyzer_totals totals_of(void *context, unsigned slot)
{
    struct node *node = context;
    return slot_totals(node->slots[slot]);
}

static void learn_edges(void *context, struct bytes edges)
{
    struct node *node = context;
    novelty_learn(node->workshop.novelty, edges);
}

static void forget_edges(void *context)
{
    struct node *node = context;
    novelty_forget(node->workshop.novelty);
}

static void wake_loop(void *context)
{
    struct node *node = context;
    uv_async_send(&node->posted);
}

static void begin_stop(struct node *node)
{
    node->workshop.cancel = true;
    outbox_unblock(node->workshop.outbox);
    core_stop(node->core, clock_monotonic_ms());
}

/* Returns false if the coordinator is too far behind to be given more. */
static bool deliver_parcels(struct node *node, uint64_t now_ms)
{
    while (node->workshop.cancel || session_has_room(link_session(node->link))) {
        struct parcel *parcel = outbox_take(node->workshop.outbox);
        if (!parcel)
            return true;
        if (parcel->message.type == MESSAGE_INPUT)
            core_find(node->core, &parcel->message);
        else
            core_answer(node->core, parcel->slot, &parcel->message, now_ms);
        /* No job could succeed any more. Whoever restarts us starts the new build. */
        if (parcel->message.type == MESSAGE_FAILURE && !workshop_is_unchanged(&node->workshop, node->failure))
            begin_stop(node);
        parcel_destroy(parcel);
    }
    return false;
}

static void on_timer(uv_timer_t *timer);

static void step(struct node *node)
{
    uint64_t now_ms = clock_monotonic_ms();
    bool delivered = deliver_parcels(node, now_ms);
    uint64_t due_ms = core_step(node->core, now_ms);
    if (core_may_leave(node->core, now_ms))
        uv_stop(&node->loop);
    else
        uv_timer_start(&node->timer, on_timer, delivered ? due_ms - now_ms : CONGESTED_LOOK_MS, 0);
}

static void on_timer(uv_timer_t *timer)
{
    step(timer->loop->data);
}

static void on_posted(uv_async_t *posted)
{
    step(posted->loop->data);
}

static void on_stop_asked(void *context, bool is_repeated)
{
    struct node *node = context;
    if (is_repeated) {
        uv_stop(&node->loop);
        return;
    }
    begin_stop(node);
    step(node);
}

static bool open_loop(struct node *node, struct err *err)
{
    int code = uv_loop_init(&node->loop);
    if (code)
        return err_errno(err, -code, "start the event loop");
    node->loop.data = node;
    uv_async_init(&node->loop, &node->posted, on_posted);
    uv_timer_init(&node->loop, &node->timer);
    return true;
}

static void close_loop(struct node *node)
{
    uv_close((uv_handle_t *)&node->posted, NULL);
    uv_close((uv_handle_t *)&node->timer, NULL);
    stop_signals_unwatch();
    uv_run(&node->loop, UV_RUN_DEFAULT);
    uv_loop_close(&node->loop);
}

static void say_what_is_left_out(const struct program *program, const struct runner *runner)
{
    const struct err *obstacle = preparer_obstacle(runner_preparer(runner));
    if (obstacle) {
        struct err warning = *obstacle;
        err_add_context(
            &warning,
            "no input is probed for fields or checked with a sanitizer, and crashes may not replay");
        log_err(LOG_LEVEL_WARNING, &warning);
    } else if (program->target.only_users_mutants) {
        log_warning(
            "AFL_CUSTOM_MUTATOR_ONLY is set, so no input is probed for fields; crashes are still replayed");
    }
}

/* The first slot's target is started here, so that one which cannot run is an error and not a sick node. */
static bool start_slots(struct node *node, struct err *err)
{
    struct runner *runner = runner_create(node->config->program, &node->workshop.cancel, err);
    if (!runner)
        return false;
    say_what_is_left_out(node->config->program, runner);
    node->workshop.novelty = novelty_create(runner_executor(runner).map_size);
    for (unsigned i = 0; i < node->config->slots; i++)
        if (!(node->slots[i] = slot_start(work_create(&node->workshop, i, i ? NULL : runner), err)))
            return false;
    return true;
}

static bool join_campaign(struct node *node, struct err *err)
{
    const struct node_config *config = node->config;
    struct crew crew = {node, start_job, totals_of, learn_edges, forget_edges};
    node->core =
        core_create(config->slots, STALL_MS + STALL_TIMEOUTS * config->program->target.timeout_ms, crew);
    struct words arguments =
        invocation_arguments(config->program, TO_SERVE, config->program->target.placeholder);
    char *target = words_for_shell(arguments.items);
    words_free(&arguments);
    struct hello hello = {.role = ROLE_ANALYZER,
                          .has_build_id = config->has_build_id,
                          .node = config->id,
                          .build = config->build,
                          .target = target,
                          .slots = config->slots,
                          .search_version = SEARCH_VERSION,
                          .triage_version = TRIAGE_VERSION,
                          .sanitizer_builds = {config->sanitizer_ids, config->sanitizer_build_count}};
    node->link = link_open(&node->loop, &config->link, &hello, core_handler(node->core), err);
    free(target);
    if (node->link)
        core_attach(node->core, link_session(node->link));
    return node->link != NULL;
}

static void serve(struct node *node)
{
    const struct node_config *config = node->config;
    stop_signals_watch(&node->loop, on_stop_asked, node);
    log_info("analyzing with %s (build %.12s), %u job%s at a time", config->program->name,
             digest_hex(&config->build).text, config->slots, config->slots == 1 ? "" : "s");
    step(node);
    struct heartbeat *heartbeat = heartbeat_start(&node->loop, &config->heartbeat);
    uv_run(&node->loop, UV_RUN_DEFAULT);
    heartbeat_stop(heartbeat);
    if (core_unsent_finds(node->core))
        log_warning("stopping before the coordinator took %zu finds; their jobs will run again",
                    core_unsent_finds(node->core));
}

bool node_run(const struct node_config *config, struct err *err)
{
    struct node node = {.config = config,
                        .workshop = {.program = config->program,
                                     .cmplog_build = config->cmplog_build,
                                     .sanitizer_builds = config->sanitizer_builds,
                                     .sanitizer_ids = config->sanitizer_ids,
                                     .sanitizer_build_count = config->sanitizer_build_count,
                                     .build = config->build,
                                     .search = config->search},
                        .failure = err};
    if (!open_loop(&node, err))
        return false;
    node.slots = must_alloc(config->slots, sizeof(struct slot_thread *));
    node.workshop.outbox = outbox_create(wake_loop, &node);
    if (start_slots(&node, err) && join_campaign(&node, err))
        serve(&node);
    link_close(node.link);
    node.workshop.cancel = true;
    outbox_unblock(node.workshop.outbox);
    for (unsigned i = 0; i < config->slots; i++)
        slot_stop(node.slots[i]);
    close_loop(&node);
    core_destroy(node.core);
    outbox_destroy(node.workshop.outbox);
    novelty_destroy(node.workshop.novelty);
    free(node.slots);
    return err->message[0] == '\0';
}
