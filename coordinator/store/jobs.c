#include "coordinator/store/jobs.h"

static const enum priority first_analyses[] = {PRIORITY_WANTED, PRIORITY_NEW_EDGES, PRIORITY_ORDINARY};

void jobs_add(struct store *store, struct task task, enum priority priority, uint64_t turn)
{
    store->facts.jobs[priority] +=
        db_write(store->db, "INSERT OR IGNORE INTO jobs (kind, subject, priority, turn) VALUES (?, ?, ?, ?)",
                 VALUES(as_number(task.kind), as_number(task.subject), as_number(priority), as_number(turn)));
}

bool jobs_get(struct store *store, struct task task, struct queued_job *job)
{
    sqlite3_stmt *row =
        db_row(store->db, "SELECT priority, suspicion FROM jobs WHERE kind = ? AND subject = ?",
               VALUES(as_number(task.kind), as_number(task.subject)));
    if (!row || row_number(row, 0) >= PRIORITY_COUNT)
        return false;
    *job = (struct queued_job){task, (enum priority)row_number(row, 0), row_number(row, 1)};
    return true;
}

void jobs_remove(struct store *store, struct task task)
{
    struct queued_job job;
    if (jobs_get(store, task, &job) && !priority_is_damaged(job.priority))
        store->facts.jobs[job.priority] -=
            db_write(store->db, "DELETE FROM jobs WHERE kind = ? AND subject = ?",
                     VALUES(as_number(task.kind), as_number(task.subject)));
}

static void move(struct store *store, const struct queued_job *job, enum priority priority)
{
    db_write(store->db, "UPDATE jobs SET priority = ? WHERE kind = ? AND subject = ?",
             VALUES(as_number(priority), as_number(job->task.kind), as_number(job->task.subject)));
    store->facts.jobs[job->priority]--;
    store->facts.jobs[priority]++;
}

void jobs_promote(struct store *store, uint64_t input, enum priority priority)
{
    struct queued_job job;
    if (jobs_get(store, (struct task){JOB_ANALYZE, input}, &job) && job.priority > priority &&
        (job.priority == PRIORITY_NEW_EDGES || job.priority == PRIORITY_ORDINARY))
        move(store, &job, priority);
}

void jobs_demote(struct store *store, uint64_t input)
{
    struct queued_job job;
    if (jobs_get(store, (struct task){JOB_ANALYZE, input}, &job) && job.priority == PRIORITY_NEW_EDGES)
        move(store, &job, PRIORITY_ORDINARY);
}

void jobs_set_suspicion(struct store *store, struct task task, uint64_t suspicion, const char *reason)
{
    db_write(store->db, "UPDATE jobs SET suspicion = ?, reason = ? WHERE kind = ? AND subject = ?",
             VALUES(as_number(suspicion), as_text(reason), as_number(task.kind), as_number(task.subject)));
}

const char *jobs_reason(struct store *store, struct task task)
{
    sqlite3_stmt *row = db_row(store->db, "SELECT reason FROM jobs WHERE kind = ? AND subject = ?",
                               VALUES(as_number(task.kind), as_number(task.subject)));
    return row ? row_text(row, 0) : "";
}

void jobs_set_aside(struct store *store, const struct queued_job *job)
{
    bool leaves_crash_unjudged = job->priority == PRIORITY_REPLAY || job->priority == PRIORITY_REGROUP ||
                                 job->priority == PRIORITY_RECHECK;
    move(store, job,
         leaves_crash_unjudged               ? PRIORITY_REPLAY_SET_ASIDE
         : priority_is_triage(job->priority) ? PRIORITY_TRIAGE_SET_ASIDE
                                             : PRIORITY_SET_ASIDE);
}

void jobs_recount(struct store *store)
{
    for (size_t priority = 0; priority < PRIORITY_COUNT; priority++)
        store->facts.jobs[priority] =
            db_number(store->db, "SELECT count(*) FROM jobs WHERE priority = ?", VALUES(as_number(priority)));
}

void jobs_visit(struct store *store, enum priority priority,
                bool (*visit)(void *context, const struct queued_job *job), void *context)
{
    if (store->facts.jobs[priority] == 0)
        return;
    sqlite3_stmt *row = db_row(
        store->db, "SELECT kind, subject, suspicion FROM jobs WHERE priority = ? ORDER BY turn, subject",
        VALUES(as_number(priority)));
    for (; row; row = db_next(store->db, row)) {
        struct queued_job job = {
            {(enum job_kind)row_number(row, 0), row_number(row, 1)}, priority, row_number(row, 2)};
        if (!visit(context, &job)) {
            db_end_rows(row);
            return;
        }
    }
}

uint64_t jobs_pending_count(const struct store *store)
{
    uint64_t count = 0;
    for (size_t i = 0; i < COUNT_OF(first_analyses); i++)
        count += store->facts.jobs[first_analyses[i]];
    return count;
}

static bool keep_if_older(void *context, const struct queued_job *job)
{
    uint64_t *oldest = context;
    if (!*oldest || job->task.subject < *oldest)
        *oldest = job->task.subject;
    return false;
}

uint64_t jobs_oldest_pending(struct store *store)
{
    uint64_t oldest = 0;
    for (size_t i = 0; i < COUNT_OF(first_analyses); i++)
        jobs_visit(store, first_analyses[i], keep_if_older, &oldest);
    return oldest;
}

uint64_t jobs_next_pending(struct store *store, uint64_t after)
{
    uint64_t next = 0;
    for (size_t i = 0; i < COUNT_OF(first_analyses); i++) {
        uint64_t input = db_number(store->db,
                                   "SELECT subject FROM jobs WHERE priority = ? AND turn = 0 AND subject > ?"
                                   " AND suspicion = 0 ORDER BY subject LIMIT 1",
                                   VALUES(as_number(first_analyses[i]), as_number(after)));
        next = input && (!next || input < next) ? input : next;
    }
    return next;
}
