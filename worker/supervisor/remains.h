/* remains: what a killed process leaves behind. A fork server has a session of its own, so no signal to a
 * group reaches it; but once its parent is dead it becomes our child, and can be found. */
#pragma once

#include <stddef.h>
#include <sys/types.h>
#include <time.h>

struct pid_list {
    pid_t *pids; /* the caller frees it */
    size_t count, capacity;
};

/* Has orphans among our descendants come to us. */
void remains_adopt_orphans(void);
struct pid_list remains_list_children(void);
/* Removes the System V segments that `creator`, which is dead, made and nobody uses. Its pid may have been
 * another's before `started`. */
void remains_remove_segments(pid_t creator, time_t started);
