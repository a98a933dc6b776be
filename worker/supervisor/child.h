/* child: starts a process that cannot outlive us. It gets SIGTERM when the starting thread ends, even by
 * kill -9, and a process group of its own, so that Ctrl-C reaches only us and we stop things in order. */
#pragma once

#include <sched.h>
#include <sys/types.h>

#include "common/err.h"
#include "common/words.h"

struct child_command {
    const char *program; /* a path; borrowed */
    struct words arguments, environment;
    int output_fd;         /* takes both standard output and standard error; borrowed */
    const cpu_set_t *cpus; /* NULL: ours */
};

bool child_start(const struct child_command *command, pid_t *pid, struct err *err);

/* Our environment, without what systemd meant for this process alone. */
struct words child_environment(void);
/* Puts NAME=value in place of any earlier value. */
void child_set_variable(struct words *environment, const char *name, const char *value);
/* "exited with status 1" or "was killed by signal 9 (Killed)". The caller frees it. */
char *child_describe_exit(int wait_status);
