#include "coordinator/server/repair.h"

#include "coordinator/server/core.h"
#include "coordinator/server/depth.h"
#include "coordinator/store/crashes.h"
#include "coordinator/store/damage.h"
#include "coordinator/store/holdings.h"
#include "coordinator/store/members.h"
#include "coordinator/store/rechecks.h"
#include "coordinator/store/sanitizing.h"

struct request_for_bytes {
    struct store *store;
    struct peers *peers;
    struct peer *worker;
    struct digest digests[MAX_DIGESTS_PER_MESSAGE];
    size_t count;
};

static void send_request(struct request_for_bytes *request)
{
    if (request->count)
        peers_send(request->peers, request->worker,
                   &(struct message){.type = MESSAGE_MISSING, .digests = {request->digests, request->count}});
    request->count = 0;
}

/* Who holds a crash is not recorded, so every worker is asked. */
static bool add_to_request(void *context, const struct queued_job *job)
{
    struct request_for_bytes *request = context;
    uint64_t subject = job->task.subject;
    struct crash_row crash;
    if (job->task.kind == JOB_REPLAY && crashes_get(request->store, subject, &crash))
        request->digests[request->count++] = crash.digest;
    else if (job->task.kind == JOB_ANALYZE &&
             holdings_contain(request->store, subject, request->worker->session.node->row))
        request->digests[request->count++] = corpus_get(request->store, subject).digest;
    if (request->count == MAX_DIGESTS_PER_MESSAGE)
        send_request(request);
    return true;
}

void repair_ask(struct store *store, struct peers *peers, struct peer *worker)
{
    struct request_for_bytes request = {.store = store, .peers = peers, .worker = worker};
    jobs_visit(store, PRIORITY_DAMAGED_CRASH, add_to_request, &request);
    jobs_visit(store, PRIORITY_DAMAGED_INPUT, add_to_request, &request);
    send_request(&request);
}

/* It is told to resync until it shows a mark from after now, as a retired worker is. */
static void resync_finder(void *context, const char *host)
{
    struct server *server = context;
    for (size_t i = 0; i < server->fleet.count; i++) {
        struct fleet_node *node = server->fleet.nodes[i];
        if (fleet_hello(node)->role != ROLE_WORKER || strcmp(fleet_hello(node)->name, host) != 0)
            continue;
        node->joined = server->parts.store->place + 1;
        node->is_unsaved = true;
        if (node->peer)
            sessions_end(server, node->peer, LOSS_BLAMELESS,
                         &(struct refusal){REFUSED_SESSION,
                                           "a crash from this host is damaged, and is wanted again", NULL});
    }
}

void repair_escalate(struct server *server)
{
    damage_visit_overdue_finders(server->parts.store, resync_finder, server);
}

static void queue_input(struct store *store, struct task task)
{
    struct result_row result;
    enum priority priority;
    bool is_seed = corpus_is_seed(store, task.subject);
    if (!results_get(store, task.subject, &result))
        jobs_add(store, task, PRIORITY_ORDINARY, 0);
    else if (!result_is_current(store, &result))
        jobs_add(store, task, PRIORITY_VERIFY, 0);
    else if (depth_next_priority(&result, is_seed, &priority))
        jobs_add(store, task, priority, depth_next_turn(&result, is_seed));
}

/* A new judge may have come while it could not be read. */
static void queue_crash(struct store *store, uint64_t crash)
{
    struct group group = {0};
    uint64_t abilities = 0, id = members_next_group(store, crash, 0, &abilities);
    if (!id || (store->facts.abilities & ~abilities))
        crashes_queue_replay(store, crash);
    for (; groups_get(store, id, &group); id = members_next_group(store, crash, id, &abilities))
        if (!group.seen)
            rechecks_add(store, &group);
}

bool repair_take(struct store *store, struct task task, struct bytes content)
{
    if (!damage_is_set_aside(store, task))
        return false;
    damage_mend(store, task, content);
    if (task.kind == JOB_ANALYZE) {
        queue_input(store, task);
        sanitizing_repeat(store, task.subject);
    } else {
        queue_crash(store, task.subject);
    }
    return true;
}
