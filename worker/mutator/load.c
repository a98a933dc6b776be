#include "worker/mutator/load.h"

#include <fcntl.h>
#include <unistd.h>

int load_open(const char *path)
{
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

struct bytes load_fd(int fd, uint8_t *buffer, size_t room)
{
    size_t size = 0;
    ssize_t got;
    while (fd >= 0 && size < room && (got = pread(fd, buffer + size, room - size, (off_t)size)) > 0)
        size += (size_t)got;
    return (struct bytes){buffer, size};
}

struct bytes load_path(const char *path, uint8_t *buffer, size_t room)
{
    int fd = load_open(path);
    struct bytes content = load_fd(fd, buffer, room);
    if (fd >= 0)
        close(fd);
    return content;
}
