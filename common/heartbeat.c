#include "common/heartbeat.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/log.h"
#include "common/memory.h"

enum { BEAT_MS = 5000 };

struct heartbeat {
    uv_timer_t timer;
    const char *file;
};

const struct option_spec heartbeat_options[] = {
    {.name = "heartbeat-file",
     .type = OPTION_TEXT,
     .offset = offsetof(struct heartbeat_settings, file),
     .argument = "FILE",
     .help = "touch this file every 5 s, for a liveness probe"},
    {0},
};

/* The protocol of sd_notify(3), which is too small to be worth libsystemd's dependencies. */
static void notify_systemd(const char *state)
{
    const char *path = getenv("NOTIFY_SOCKET");
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t size = path ? strlen(path) : 0;
    if (size == 0 || size > sizeof address.sun_path)
        return;
    memcpy(address.sun_path, path, size);
    if (path[0] == '@')
        address.sun_path[0] = '\0'; /* an abstract name */
    int sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (sender < 0)
        return;
    sendto(sender, state, strlen(state), 0, (struct sockaddr *)&address,
           offsetof(struct sockaddr_un, sun_path) + size);
    close(sender);
}

static void touch(const char *path)
{
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0644);
    if (file < 0 || futimens(file, NULL) != 0)
        log_warning("cannot touch the heartbeat file %s: %s", path, strerror(errno));
    if (file >= 0)
        close(file);
}

static void beat(uv_timer_t *timer)
{
    const struct heartbeat *heartbeat = timer->data;
    notify_systemd("READY=1\nWATCHDOG=1");
    if (heartbeat->file)
        touch(heartbeat->file);
}

struct heartbeat *heartbeat_start(uv_loop_t *loop, const struct heartbeat_settings *settings)
{
    if (!settings->file && !getenv("NOTIFY_SOCKET"))
        return NULL;
    struct heartbeat *heartbeat = must_alloc(1, sizeof *heartbeat);
    heartbeat->file = settings->file;
    uv_timer_init(loop, &heartbeat->timer);
    heartbeat->timer.data = heartbeat;
    uv_timer_start(&heartbeat->timer, beat, 0, BEAT_MS);
    uv_unref((uv_handle_t *)&heartbeat->timer);
    return heartbeat;
}

static void on_closed(uv_handle_t *timer)
{
    free(timer->data);
}

void heartbeat_stop(struct heartbeat *heartbeat)
{
    if (heartbeat)
        uv_close((uv_handle_t *)&heartbeat->timer, on_closed);
}
