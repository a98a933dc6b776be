#include "analyzer/node/core.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/delay.h"
#include "common/memory.h"

enum {
    FIRST_REST_MS = 500, /* after trouble of our own, which the next job would most likely meet too */
    LONGEST_REST_MS = 30 * 1000,
    DRAIN_MS = 12 * 1000, /* a preempted pod has 15 s from the signal to its end */
    DRAIN_LOOK_MS = 20,
};
enum { TAG_ANSWER, TAG_FIND };

struct task {
    struct task *next;
    struct job job;
    bool leased;                /* in the present session */
    struct batch_input batch[]; /* and after it, the bytes that the job points to */
};

struct slot {
    struct task *task; /* NULL when idle */
    uint64_t executions;
    uint64_t moved_ms;        /* when they last rose; 0 until the next report */
    uint64_t knowledge_given; /* the revision that its search has had */
    uint8_t *news;            /* what its job brings it */
};

struct analyzer_core {
    struct crew crew;
    struct session *session;
    struct slot *slots;
    struct knowledge *knowledge; /* from the coordinator, and from every slot */
    bool has_told_knowledge;     /* all of it, in this session */
    unsigned slot_count, busy;
    struct task *waiting; /* oldest first */
    size_t waiting_count, unsent_finds;
    uint64_t campaign, stall_ms, now_ms, report_due_ms;
    uint64_t rest_ms, rest_until_ms; /* the latter is 0 unless it is resting */
    uint64_t leave_by_ms;            /* 0 until stopped */
    bool running_alone;
    char trouble[512];
};

struct analyzer_core *core_create(unsigned slots, uint64_t stall_ms, struct crew crew)
{
    struct analyzer_core *core = must_alloc(1, sizeof *core);
    *core = (struct analyzer_core){.crew = crew,
                                   .slots = must_alloc(slots, sizeof *core->slots),
                                   .knowledge = must_alloc(1, sizeof *core->knowledge),
                                   .slot_count = slots,
                                   .stall_ms = stall_ms};
    return core;
}

static struct task *take_waiting(struct analyzer_core *core)
{
    struct task *task = core->waiting;
    core->waiting = task->next;
    core->waiting_count--;
    return task;
}

static void drop_waiting(struct analyzer_core *core)
{
    while (core->waiting)
        free(take_waiting(core));
}

void core_destroy(struct analyzer_core *core)
{
    if (!core)
        return;
    drop_waiting(core);
    for (unsigned i = 0; i < core->slot_count; i++) {
        free(core->slots[i].task);
        free(core->slots[i].news);
    }
    free(core->knowledge);
    free(core->slots);
    free(core);
}

void core_attach(struct analyzer_core *core, struct session *session)
{
    core->session = session;
}

/* Copies `part` to *room, and moves that on. */
static struct bytes keep(struct bytes part, uint8_t **room)
{
    struct bytes copy = {*room, part.size};
    if (part.size)
        memcpy(*room, part.data, part.size);
    *room += part.size;
    return copy;
}

static struct task *task_of(const struct job *job)
{
    struct bytes signature = bytes_of_text(job->signature ? job->signature : "");
    size_t size = job->content.size + job->relative.size + job->relative_relations.size +
                  job->relative_memo.size + signature.size + 1;
    for (size_t i = 0; i < job->batch.count; i++)
        size += sizeof(struct batch_input) + job->batch.items[i].content.size;
    struct task *task = must_alloc(1, sizeof *task + size);
    task->job = *job;
    task->job.knowledge = (struct bytes){0};
    task->job.batch.items = task->batch;
    task->leased = true;
    uint8_t *room = (uint8_t *)(task->batch + job->batch.count);
    for (size_t i = 0; i < job->batch.count; i++)
        task->batch[i].content = keep(job->batch.items[i].content, &room);
    task->job.content = keep(job->content, &room);
    task->job.relative = keep(job->relative, &room);
    task->job.relative_relations = keep(job->relative_relations, &room);
    task->job.relative_memo = keep(job->relative_memo, &room);
    task->job.signature = (const char *)keep(signature, &room).data; /* the last byte stays NUL */
    return task;
}

static bool may_start_next(const struct analyzer_core *core)
{
    return core->waiting && core->busy < core->slot_count && !core->running_alone && !core->rest_until_ms &&
           !(core->waiting->job.alone && core->busy) && session_has_room(core->session);
}

static void give_knowledge(const struct knowledge *knowledge, struct slot *slot)
{
    if (slot->task->job.kind != JOB_ANALYZE || slot->knowledge_given == knowledge->revision)
        return;
    free(slot->news);
    slot->news = must_alloc(knowledge->count, FACT_BYTES);
    slot->task->job.knowledge =
        (struct bytes){slot->news, knowledge_pack(knowledge, slot->knowledge_given, slot->news)};
    slot->knowledge_given = knowledge->revision;
}

/* The lowest idle slot goes first, so that a node with little to do keeps few targets running. */
static void start_jobs(struct analyzer_core *core)
{
    for (unsigned i = 0; may_start_next(core); i++) {
        struct slot *slot = &core->slots[i];
        if (slot->task)
            continue;
        slot->task = take_waiting(core);
        slot->moved_ms = 0;
        give_knowledge(core->knowledge, slot);
        core->busy++;
        core->running_alone = slot->task->job.alone;
        core->crew.start(core->crew.context, i, &slot->task->job);
    }
}

static void add_totals(struct analyzer_totals *sum, const struct analyzer_totals *part)
{
    sum->jobs += part->jobs;
    sum->executions += part->executions;
    sum->busy_ms += part->busy_ms;
    sum->finds += part->finds;
    sum->crashing_probes += part->crashing_probes;
    sum->restarts += part->restarts;
}

/* Adds the slot's totals to `sum`. Returns whether its job has stalled. */
static bool observe(struct analyzer_core *core, unsigned index, struct analyzer_totals *sum)
{
    struct slot *slot = &core->slots[index];
    if (!core->crew.totals)
        return false;
    struct analyzer_totals totals = core->crew.totals(core->crew.context, index);
    add_totals(sum, &totals);
    if (totals.executions != slot->executions || !slot->moved_ms)
        slot->moved_ms = core->now_ms;
    slot->executions = totals.executions;
    return slot->task && core->now_ms - slot->moved_ms >= core->stall_ms;
}

static void send_report(struct analyzer_core *core)
{
    uint64_t *alive = must_alloc(core->slot_count + core->waiting_count, sizeof *alive);
    struct analyzer_report report = {.jobs.items = alive, .trouble = core->trouble};
    unsigned stalled = 0;
    for (unsigned i = 0; i < core->slot_count; i++) {
        const struct task *task = core->slots[i].task;
        if (observe(core, i, &report.totals))
            stalled++;
        else if (task && task->leased)
            alive[report.jobs.count++] = task->job.id;
    }
    /* Jobs behind a stalled one may never start: let another analyzer have them. */
    for (const struct task *task = core->waiting; task && !stalled && report.jobs.count < MAX_SLOTS;
         task = task->next)
        alive[report.jobs.count++] = task->job.id;
    if (stalled)
        report.trouble = "a job has stalled: it no longer runs the target";
    session_send(core->session,
                 &(struct message){.type = MESSAGE_ANALYZER_REPORT, .analyzer_report = report});
    free(alive);
}

static void end_leases(struct analyzer_core *core)
{
    drop_waiting(core);
    for (unsigned i = 0; i < core->slot_count; i++)
        if (core->slots[i].task)
            core->slots[i].task->leased = false;
}

static void on_welcomed(void *context, const struct welcome *welcome)
{
    struct analyzer_core *core = context;
    end_leases(core);
    if (core->campaign && core->campaign != welcome->campaign && core->crew.forget_edges)
        core->crew.forget_edges(core->crew.context);
    core->campaign = welcome->campaign;
    core->has_told_knowledge = false;
    send_report(core);
}

static void on_lost(void *context, const struct err *why, bool refused)
{
    (void)why;
    (void)refused;
    end_leases(context);
}

static void enqueue(struct analyzer_core *core, const struct job *job)
{
    /* More than we have slots for can wait only behind jobs whose leases ran out: the oldest are among those.
     */
    if (core->waiting_count == core->slot_count)
        free(take_waiting(core));
    struct task **end = &core->waiting;
    while (*end)
        end = &(*end)->next;
    *end = task_of(job);
    core->waiting_count++;
}

static void on_received(void *context, const struct message *message)
{
    struct analyzer_core *core = context;
    if (message->type == MESSAGE_JOB)
        knowledge_merge(core->knowledge, message->job.knowledge);
    if (message->type == MESSAGE_JOB && !core->leave_by_ms)
        enqueue(core, &message->job);
    else if (message->type == MESSAGE_KNOWN_EDGES && core->crew.learn_edges)
        core->crew.learn_edges(core->crew.context, message->known_edges.edges);
}

static void on_acknowledged(void *context, uint64_t tag)
{
    struct analyzer_core *core = context;
    core->unsent_finds -= tag == TAG_FIND;
}

static bool on_commit(void *context, struct mark mark)
{
    (void)mark;
    start_jobs(context);
    return true;
}

struct session_handler core_handler(struct analyzer_core *core)
{
    return (struct session_handler){.context = core,
                                    .welcomed = on_welcomed,
                                    .received = on_received,
                                    .acknowledged = on_acknowledged,
                                    .commit = on_commit,
                                    .lost = on_lost};
}

void core_find(struct analyzer_core *core, const struct message *find)
{
    core->unsent_finds += session_submit(core->session, find, TAG_FIND);
}

static void note_health(struct analyzer_core *core, const struct message *answer)
{
    bool own_trouble = answer->type == MESSAGE_FAILURE && answer->failure.blameless;
    if (own_trouble != (core->trouble[0] != '\0'))
        core->report_due_ms = 0;
    snprintf(core->trouble, sizeof core->trouble, "%s", own_trouble ? answer->failure.reason : "");
    if (!own_trouble) {
        core->rest_ms = 0;
    } else if (!core->rest_until_ms) {
        core->rest_ms = next_delay_ms(core->rest_ms, FIRST_REST_MS, LONGEST_REST_MS);
        core->rest_until_ms = core->now_ms + core->rest_ms;
    }
}

/* A session's first analysis brings all that the node knows, as the coordinator may have been restored from a
 * backup. The others bring only their own news. */
static bool submit_analysis(struct analyzer_core *core, struct message answer)
{
    knowledge_merge(core->knowledge, answer.analysis.knowledge);
    uint8_t *all = NULL;
    if (!core->has_told_knowledge && core->knowledge->count) {
        all = must_alloc(core->knowledge->count, FACT_BYTES);
        answer.analysis.knowledge = (struct bytes){all, knowledge_pack(core->knowledge, 0, all)};
    }
    core->has_told_knowledge = session_submit(core->session, &answer, TAG_ANSWER);
    free(all);
    return core->has_told_knowledge;
}

static void submit_answer(struct analyzer_core *core, const struct job *job, const struct message *answer)
{
    if (answer->type == MESSAGE_ANALYSIS ? submit_analysis(core, *answer)
                                         : session_submit(core->session, answer, TAG_ANSWER))
        return;
    struct failure failure = {
        .job = job->id, .input = digest_of(job->content), .reason = "its result is too large to send"};
    session_submit(core->session, &(struct message){.type = MESSAGE_FAILURE, .failure = failure}, TAG_ANSWER);
}

void core_answer(struct analyzer_core *core, unsigned slot, const struct message *answer, uint64_t now_ms)
{
    struct task *task = core->slots[slot].task;
    core->now_ms = now_ms;
    /* The goodbye gives back the jobs that a stop cut short. */
    if (!(core->leave_by_ms && answer->type == MESSAGE_FAILURE)) {
        submit_answer(core, &task->job, answer);
        note_health(core, answer);
    }
    /* The job may have failed before the search saw it. */
    if (answer->type == MESSAGE_FAILURE)
        core->slots[slot].knowledge_given = 0;
    free(task);
    core->slots[slot].task = NULL;
    core->busy--;
    core->running_alone = false;
}

void core_stop(struct analyzer_core *core, uint64_t now_ms)
{
    drop_waiting(core);
    if (!core->leave_by_ms)
        core->leave_by_ms = now_ms + DRAIN_MS;
}

uint64_t core_step(struct analyzer_core *core, uint64_t now_ms)
{
    core->now_ms = now_ms;
    if (now_ms >= core->rest_until_ms)
        core->rest_until_ms = 0;
    start_jobs(core);
    if (now_ms >= core->report_due_ms || core_may_leave(core, now_ms)) {
        core->report_due_ms = now_ms + REPORT_EVERY_MS;
        send_report(core);
    }
    if (core->leave_by_ms)
        return now_ms + DRAIN_LOOK_MS;
    return core->rest_until_ms && core->rest_until_ms < core->report_due_ms ? core->rest_until_ms
                                                                            : core->report_due_ms;
}

bool core_may_leave(const struct analyzer_core *core, uint64_t now_ms)
{
    if (!core->leave_by_ms || now_ms >= core->leave_by_ms)
        return core->leave_by_ms != 0;
    /* A result can be made again, so only a find is worth waiting for an absent coordinator. */
    bool owes = session_is_open(core->session) ? session_unacknowledged(core->session) : core->unsent_finds;
    return !core->busy && !owes;
}

size_t core_unsent_finds(const struct analyzer_core *core)
{
    return core->unsent_finds;
}
