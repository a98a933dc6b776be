#include "worker/local/mailbox.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "worker/local/layout.h"

struct address {
    struct sockaddr_un name;
    int folder_fd; /* a long folder is reached through this, in /proc; otherwise -1 */
};

static bool address_open(struct address *address, const char *folder)
{
    *address = (struct address){.name.sun_family = AF_UNIX, .folder_fd = -1};
    char *path = address->name.sun_path;
    size_t room = sizeof address->name.sun_path;
    if ((size_t)snprintf(path, room, "%s/" LOCAL_SOCKET, folder) < room)
        return true;
    address->folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    snprintf(path, room, "/proc/self/fd/%d/" LOCAL_SOCKET, address->folder_fd);
    return address->folder_fd >= 0;
}

static void close_if_open(int fd)
{
    if (fd >= 0)
        close(fd);
}

static int open_socket(void)
{
    return socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static bool bind_afresh(int fd, const struct address *address)
{
    return (unlink(address->name.sun_path) == 0 || errno == ENOENT) &&
           bind(fd, (const struct sockaddr *)&address->name, sizeof address->name) == 0;
}

int mailbox_listen(const char *folder, struct err *err)
{
    struct address address;
    int fd = address_open(&address, folder) ? open_socket() : -1;
    if (fd < 0 || !bind_afresh(fd, &address)) {
        err_record(err, errno, "listen on %s/" LOCAL_SOCKET, folder);
        err_add_fix(err, "put the output folder on a local file system that this user can write to");
        close_if_open(fd);
        fd = -1;
    }
    close_if_open(address.folder_fd);
    return fd;
}

bool mailbox_receive(int listener, struct note *note)
{
    uint8_t datagram[sizeof *note + 1]; /* the extra byte shows one that is too long */
    ssize_t size;
    while ((size = recv(listener, datagram, sizeof datagram, MSG_DONTWAIT)) >= 0)
        if (note_decode((struct bytes){datagram, (size_t)size}, note))
            return true;
    return false;
}

/* Keeps no descriptor, so a worker that restarts, or a folder made anew, needs no reconnecting. */
bool mailbox_send(const char *folder, const struct note *note)
{
    struct address address;
    int fd = address_open(&address, folder) ? open_socket() : -1;
    bool sent = fd >= 0 && sendto(fd, note, sizeof *note, MSG_DONTWAIT | MSG_NOSIGNAL,
                                  (const struct sockaddr *)&address.name, sizeof address.name) >= 0;
    close_if_open(fd);
    close_if_open(address.folder_fd);
    return sent;
}
