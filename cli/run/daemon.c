#include "cli/run/daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"

#define OWN_EXECUTABLE "/proc/self/exe"

enum { START_UP_MS = 10000 }; /* a first start that fails within this is a refusal */

static void pass_on_line(struct daemon *daemon)
{
    static const char prefix[] = "shiftwork: ";
    daemon->line[daemon->line_size] = '\0';
    daemon->line_size = 0;
    bool is_prefixed = strncmp(daemon->line, prefix, strlen(prefix)) == 0;
    log_error("%s: %s", daemon->role, daemon->line + (is_prefixed ? strlen(prefix) : 0));
}

/* A message is written whole, and its further lines, such as the fix, are indented. */
static void pass_on_output(struct daemon *daemon)
{
    char text[sizeof daemon->line];
    ssize_t size;
    while ((size = read(daemon->output[0], text, sizeof text)) > 0) {
        for (ssize_t i = 0; i < size; i++) {
            bool ends_message = text[i] == '\n' && (i + 1 == size || text[i + 1] != ' ');
            if (!ends_message)
                daemon->line[daemon->line_size++] = text[i];
            if (ends_message || daemon->line_size == sizeof daemon->line - 1)
                pass_on_line(daemon);
        }
    }
}

static void on_output(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    pass_on_output(poll->data);
}

/* Their arguments hold all of our settings. These were meant for the daemons of another campaign. */
static struct words daemon_environment(void)
{
    static const char *const foreign[] = {"SHIFTWORK_CONFIG", "SHIFTWORK_WATCH", "SHIFTWORK_KEY"};
    struct words environment = child_environment();
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        child_set_variable(&environment, foreign[i], "");
    return environment;
}

static enum readiness prepare(void *context, struct child_command *command, struct err *failure)
{
    (void)failure;
    struct daemon *daemon = context;
    if (daemon->must_wait && daemon->must_wait(daemon->context))
        return NOT_READY_YET;
    daemon->starts++;
    daemon->started_ms = clock_monotonic_ms();
    /* By its real name, for ps; but if it has been deleted since, /proc still has it. */
    bool is_there = daemon->program && access(daemon->program, X_OK) == 0;
    *command = (struct child_command){.program = is_there ? daemon->program : OWN_EXECUTABLE,
                                      .environment = daemon_environment(),
                                      .output_fd = daemon->output[1],
                                      .cpus = daemon->cpus};
    if (daemon->http_token)
        child_set_variable(&command->environment, "SHIFTWORK_HTTP_TOKEN", daemon->http_token);
    words_add(&command->arguments, must_format("%s", program_invocation_name));
    words_add(&command->arguments, must_format("%s", daemon->role));
    words_add(&command->arguments, must_format("--log-level=warning"));
    daemon->add_arguments(daemon->context, &command->arguments);
    return READY;
}

static bool exited(void *context, int wait_status, const struct err *failure)
{
    struct daemon *daemon = context;
    pass_on_output(daemon);
    if (failure)
        log_err(LOG_LEVEL_ERROR, failure);
    bool has_failed = failure || (WIFEXITED(wait_status) && WEXITSTATUS(wait_status) != 0);
    if (has_failed && daemon->starts == 1 && clock_monotonic_ms() < daemon->started_ms + START_UP_MS) {
        daemon->refused(daemon->context);
        return false;
    }
    char *how = failure ? must_format("could not be started") : child_describe_exit(wait_status);
    log_warning("the %s %s; fuzzing goes on, and it will be started again", daemon->role, how);
    free(how);
    return true;
}

bool daemon_start(struct daemon *daemon, uv_loop_t *loop, struct supervisor *supervisor, struct err *err)
{
    if (pipe2(daemon->output, O_CLOEXEC) != 0)
        return err_errno(err, errno, "start the %s", daemon->role);
    daemon->program = realpath(OWN_EXECUTABLE, NULL);
    uv_poll_init(loop, &daemon->output_poll, daemon->output[0]);
    daemon->output_poll.data = daemon;
    uv_poll_start(&daemon->output_poll, UV_READABLE, on_output);
    daemon->service = supervisor_add(supervisor, (struct service_hooks){daemon, prepare, exited, false});
    return true;
}

void daemon_stop(struct daemon *daemon)
{
    if (daemon->service)
        service_stop(daemon->service);
}

bool daemon_has_ended(const void *daemon)
{
    const struct service *service = ((const struct daemon *)daemon)->service;
    return !service || service_phase(service) == PHASE_ENDED;
}

void daemon_close(struct daemon *daemon)
{
    if (!daemon->service)
        return;
    pass_on_output(daemon);
    uv_close((uv_handle_t *)&daemon->output_poll, NULL);
    close(daemon->output[0]);
    close(daemon->output[1]);
    free(daemon->program);
}
