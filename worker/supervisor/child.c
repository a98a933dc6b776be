#include "worker/supervisor/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/memory.h"

enum { LAST_STANDARD_SIGNAL = 31, EXIT_NOT_STARTED = 127 };

/* Runs between fork and exec, beside other threads' locks: system calls only. Returns only on failure. */
static void become(const struct child_command *command, pid_t parent)
{
    for (int number = 1; number <= LAST_STANDARD_SIGNAL; number++)
        signal(number, SIG_DFL);
    signal(SIGTTOU, SIG_IGN); /* it logs to our terminal from outside the foreground group */
    if (setpgid(0, 0) != 0 || prctl(PR_SET_PDEATHSIG, SIGTERM) != 0 || getppid() != parent)
        return;
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (nothing < 0 || dup2(nothing, STDIN_FILENO) < 0 || dup2(command->output_fd, STDOUT_FILENO) < 0 ||
        dup2(command->output_fd, STDERR_FILENO) < 0)
        return;
    if (command->cpus)
        sched_setaffinity(0, sizeof *command->cpus, command->cpus);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execve(command->program, command->arguments.items, command->environment.items);
}

/* Signals are blocked across the fork, or our handlers could run in the child and write to our loop. */
static pid_t fork_quietly(const struct child_command *command, int failure_fd)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t parent = getpid(), pid = fork();
    if (pid == 0)
        become(command, parent);
    int code = errno;
    if (pid == 0)
        _exit(write(failure_fd, &code, sizeof code) < 0 ? EXIT_FAILURE : EXIT_NOT_STARTED);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = code;
    return pid;
}

bool child_start(const struct child_command *command, pid_t *pid, struct err *err)
{
    int failure[2]; /* an exec that succeeds closes this with nothing written */
    if (pipe2(failure, O_CLOEXEC) != 0)
        return err_errno(err, errno, "start %s", command->program);
    *pid = fork_quietly(command, failure[1]);
    int code = *pid < 0 ? errno : 0;
    close(failure[1]);
    if (*pid > 0 && TEMP_FAILURE_RETRY(read(failure[0], &code, sizeof code)) > 0)
        waitpid(*pid, NULL, 0);
    close(failure[0]);
    return code == 0 || err_errno(err, code, "start %s", command->program);
}

struct words child_environment(void)
{
    static const char *const own[] = {"NOTIFY_SOCKET=", "WATCHDOG_", "LISTEN_"};
    struct words environment = {0};
    for (char **variable = environ; *variable; variable++) {
        bool is_own = false;
        for (size_t i = 0; i < COUNT_OF(own); i++)
            is_own |= strncmp(*variable, own[i], strlen(own[i])) == 0;
        if (!is_own)
            words_add(&environment, must_format("%s", *variable));
    }
    return environment;
}

void child_set_variable(struct words *environment, const char *name, const char *value)
{
    char *variable = must_format("%s=%s", name, value);
    for (size_t i = 0; i < environment->count; i++) {
        if (strncmp(environment->items[i], variable, strlen(name) + 1) == 0) {
            free(environment->items[i]);
            environment->items[i] = variable;
            return;
        }
    }
    words_add(environment, variable);
}

char *child_describe_exit(int wait_status)
{
    if (WIFSIGNALED(wait_status))
        return must_format("was killed by signal %d (%s)", WTERMSIG(wait_status),
                           strsignal(WTERMSIG(wait_status)));
    return must_format("exited with status %d", WEXITSTATUS(wait_status));
}
