#include "cli/run/plateau.h"

#include "common/log.h"
#include "common/phrase.h"
#include "coordinator/status/document.h"

enum { LOOKS_PER_LIMIT = 20, SHORTEST_LOOK_MS = 250, LONGEST_LOOK_MS = 10000 };

/* Only analyzers count the campaign's edges. Without one, each fuzzer's own count must do. */
static uint64_t edges_of(const json_t *status)
{
    uint64_t edges = document_count_at(status, "edges");
    const json_t *workers = json_object_get(status, "workers");
    for (size_t i = 0; !document_count_at(status, "backlog.slots") && i < json_array_size(workers); i++) {
        const json_t *instances = json_object_get(json_array_get(workers, i), "instances");
        for (size_t j = 0; j < json_array_size(instances); j++)
            edges += document_count_at(json_array_get(instances, j), "edges");
    }
    return edges;
}

bool plateau_is_reached(struct plateau_clock *clock, const json_t *status, uint64_t now_ms, uint64_t limit_ms)
{
    bool has_analyzer = document_count_at(status, "backlog.slots") > 0;
    uint64_t edges = edges_of(status), elapsed_ms = now_ms - clock->looked_ms;
    uint64_t bugs = has_analyzer ? document_count_at(status, "crashes.groups") +
                                       document_count_at(status, "crashes.regressed")
                                 : document_count_at(status, "crashes.inputs");
    /* Time in which nothing fuzzed, or we did not see it, is no evidence. */
    if (edges != clock->edges || bugs != clock->bugs)
        clock->still_ms = 0;
    else if (clock->looked_ms && elapsed_ms <= 2 * LONGEST_LOOK_MS &&
             document_count_at(status, "fuzzers.running"))
        clock->still_ms += elapsed_ms;
    *clock = (struct plateau_clock){edges, bugs, now_ms, clock->still_ms};
    return clock->still_ms >= limit_ms && !(has_analyzer && document_count_at(status, "backlog.waiting"));
}

static void on_tick(uv_timer_t *timer)
{
    struct plateau *plateau = timer->data;
    if (!plateau->is_asking)
        plateau->is_asking =
            session_send(link_session(plateau->link),
                         &(struct message){.type = MESSAGE_REQUEST, .request.verb = "status"});
}

static void on_welcomed(void *context, const struct welcome *welcome)
{
    (void)welcome;
    ((struct plateau *)context)->is_asking = false;
}

static void on_received(void *context, const struct message *message)
{
    struct plateau *plateau = context;
    if (message->type != MESSAGE_REPLY)
        return;
    plateau->is_asking = false;
    json_t *status = json_loadb((const char *)message->reply.body.data, message->reply.body.size, 0, NULL);
    if (status &&
        plateau_is_reached(&plateau->clock, status, uv_now(plateau->timer.loop), plateau->limit_ms)) {
        log_info("stopping on a plateau: no new edge and no new bug for %s",
                 phrase_duration(plateau->clock.still_ms).text);
        uv_timer_stop(&plateau->timer);
        fuzzing_ask_to_stop(plateau->fuzzing);
    }
    json_decref(status);
}

bool plateau_start(struct plateau *plateau, struct fuzzing *fuzzing, uint64_t limit_s, struct err *err)
{
    *plateau = (struct plateau){.fuzzing = fuzzing, .limit_ms = limit_s * 1000};
    struct session_handler handler = {.context = plateau, .welcomed = on_welcomed, .received = on_received};
    plateau->link = link_open(&fuzzing->loop, &fuzzing->worker_settings.link,
                              &(struct hello){.role = ROLE_CLIENT}, handler, err);
    if (!plateau->link)
        return false;
    uint64_t every_ms = plateau->limit_ms / LOOKS_PER_LIMIT;
    every_ms = every_ms < SHORTEST_LOOK_MS  ? SHORTEST_LOOK_MS
               : every_ms > LONGEST_LOOK_MS ? LONGEST_LOOK_MS
                                            : every_ms;
    uv_timer_init(&fuzzing->loop, &plateau->timer);
    plateau->timer.data = plateau;
    uv_timer_start(&plateau->timer, on_tick, every_ms, every_ms);
    return true;
}

void plateau_close(struct plateau *plateau)
{
    if (!plateau->link)
        return;
    link_close(plateau->link);
    uv_close((uv_handle_t *)&plateau->timer, NULL);
}
