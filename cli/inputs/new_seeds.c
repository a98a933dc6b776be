#include "cli/inputs/new_seeds.h"

#include <stdlib.h>

#include "cli/inputs/batches.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/phrase.h"

struct new_seeds {
    const char *path;
    struct batches *batches;
    struct link *link; /* NULL once it is done */
    char *unanswered;  /* the arguments of the request that is out */
    uint64_t added;
};

static void finish(struct new_seeds *seeds)
{
    link_close(seeds->link);
    batches_close(seeds->batches);
    free(seeds->unanswered);
    *seeds = (struct new_seeds){0};
}

static void send_batch(struct new_seeds *seeds)
{
    session_send(link_session(seeds->link),
                 &(struct message){.type = MESSAGE_REQUEST, .request = {"add", seeds->unanswered}});
}

static void on_welcomed(void *seeds, const struct welcome *welcome)
{
    if (!welcome->paused)
        send_batch(seeds);
}

static void go_on(struct new_seeds *seeds)
{
    if (batches_are_done(seeds->batches)) {
        if (seeds->added)
            log_info("added %s from %s", phrase_counted(seeds->added, "new seed", "new seeds").text,
                     seeds->path);
        finish(seeds);
        return;
    }
    json_t *arguments = batches_next(seeds->batches);
    free(seeds->unanswered);
    seeds->unanswered = json_dumps(arguments, JSON_COMPACT);
    json_decref(arguments);
    send_batch(seeds);
}

static void on_received(void *context, const struct message *message)
{
    struct new_seeds *seeds = context;
    if (message->type != MESSAGE_REPLY)
        return;
    struct bytes body = message->reply.body;
    if (!message->reply.ok) {
        log_warning("new files in %s are not picked up: %.*s", seeds->path, (int)body.size, body.data);
        finish(seeds);
        return;
    }
    json_t *reply = json_loadb((const char *)body.data, body.size, 0, NULL);
    seeds->added += json_array_size(json_object_get(reply, "ids"));
    json_decref(reply);
    go_on(seeds);
}

static bool is_known(void *worker, const struct digest *input)
{
    return worker_has_had(worker, input);
}

struct new_seeds *new_seeds_start(uv_loop_t *loop, const char *path, struct worker *worker,
                                  const struct link_settings *coordinator)
{
    struct new_seeds *seeds = must_alloc(1, sizeof *seeds);
    struct err err;
    seeds->path = path;
    seeds->unanswered = must_format("{\"inputs\":[]}");
    seeds->batches = batches_open(&(struct batches_plan){{&path, 1}, true, is_known, worker}, &err);
    struct session_handler handler = {.context = seeds, .welcomed = on_welcomed, .received = on_received};
    if (seeds->batches)
        seeds->link = link_open(loop, coordinator, &(struct hello){.role = ROLE_CLIENT}, handler, &err);
    if (seeds->link)
        return seeds;
    log_warning("resuming without new seeds: %s", err.message);
    new_seeds_stop(seeds);
    return NULL;
}

void new_seeds_stop(struct new_seeds *seeds)
{
    if (seeds)
        finish(seeds);
    free(seeds);
}
