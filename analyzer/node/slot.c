#include "analyzer/node/slot.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>

#include "common/memory.h"

struct slot_thread {
    pthread_t thread;
    sem_t called; /* once per job, and once to end */
    const struct job *_Atomic job;
    struct work *work;
};

static void *serve(void *context)
{
    struct slot_thread *slot = context;
    for (;;) {
        if (sem_wait(&slot->called) != 0)
            continue;
        const struct job *job = atomic_exchange(&slot->job, NULL);
        if (!job)
            return NULL;
        work_do(slot->work, job);
    }
}

static void release(struct slot_thread *slot)
{
    work_destroy(slot->work);
    sem_destroy(&slot->called);
    free(slot);
}

struct slot_thread *slot_start(struct work *work, struct err *err)
{
    struct slot_thread *slot = must_alloc(1, sizeof *slot);
    slot->work = work;
    sem_init(&slot->called, 0, 0);
    sigset_t all, before; /* signals are the loop's business */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int code = pthread_create(&slot->thread, NULL, serve, slot);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!code)
        return slot;
    release(slot);
    err_errno(err, code, "start a thread for a job slot");
    err_add_fix(err, "lower --jobs, or raise the limit on processes (ulimit -u)");
    return NULL;
}

void slot_assign(struct slot_thread *slot, const struct job *job)
{
    slot->job = job;
    sem_post(&slot->called);
}

struct analyzer_totals slot_totals(const struct slot_thread *slot)
{
    return work_totals(slot->work);
}

void slot_stop(struct slot_thread *slot)
{
    if (!slot)
        return;
    sem_post(&slot->called);
    pthread_join(slot->thread, NULL);
    release(slot);
}
