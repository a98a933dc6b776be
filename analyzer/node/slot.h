/* slot: a thread that does jobs, and sleeps between them. */
#pragma once

#include "analyzer/node/work.h"

struct slot_thread;

/* Takes over `work`, even on failure. */
struct slot_thread *slot_start(struct work *work, struct err *err);
/* The last job's answer has been posted. Borrows `job` until this one's is. */
void slot_assign(struct slot_thread *slot, const struct job *job);
struct analyzer_totals slot_totals(const struct slot_thread *slot);
/* Waits for the job in hand, so cancel that first. Accepts NULL. */
void slot_stop(struct slot_thread *slot);
