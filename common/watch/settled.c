#include "common/watch/settled.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* A file untouched for this long counts as finished. Should it grow after all, its close is reported. */
enum {
    QUIET_SECONDS = 2,       /* where there are no leases */
    ABANDONED_SECONDS = 120, /* although a lease is refused, as NFS refuses them all */
};

/* The kernel grants a read lease only while nobody has the file open for writing. That is exact, and also
 * covers the hard links and old files for which no close is ever reported. */
static bool has_writer(int fd, const struct stat *status)
{
    /* A writer that arrives during the lease is announced by a signal: pick one that is ignored. */
    if (fcntl(fd, F_SETSIG, SIGURG) == 0 && fcntl(fd, F_SETLEASE, F_RDLCK) == 0) {
        fcntl(fd, F_SETLEASE, F_UNLCK);
        return false;
    }
    long long patience = errno == EAGAIN ? ABANDONED_SECONDS : QUIET_SECONDS;
    return llabs((long long)(time(NULL) - status->st_mtime)) < patience;
}

static enum settled read_open_file(int fd, uint8_t *buffer, struct stat *status)
{
    if (fstat(fd, status) != 0)
        return SETTLED_FAILED;
    if (!S_ISREG(status->st_mode))
        return SETTLED_NOTHING;
    if (has_writer(fd, status))
        return SETTLED_BUSY;
    /* Again, since the writer may have finished in between. */
    if (fstat(fd, status) != 0)
        return SETTLED_FAILED;
    if (status->st_size == 0)
        return SETTLED_NOTHING;
    if (status->st_size > MAX_INPUT_BYTES)
        return SETTLED_OVERSIZED;
    ssize_t size = read(fd, buffer, MAX_INPUT_BYTES);
    if (size < 0)
        return SETTLED_FAILED;
    return size == status->st_size ? SETTLED_READ : SETTLED_BUSY;
}

enum settled settled_read(const char *path, uint8_t *buffer, struct stat *status, struct err *err)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0 && (errno == ENOENT || errno == ENXIO))
        return SETTLED_NOTHING;
    if (fd < 0 && (errno == EMFILE || errno == ENFILE || errno == EWOULDBLOCK))
        return SETTLED_BUSY;
    enum settled outcome = fd < 0 ? SETTLED_FAILED : read_open_file(fd, buffer, status);
    if (outcome == SETTLED_FAILED)
        err_record(err, errno, "read %s", path);
    if (fd >= 0)
        close(fd);
    return outcome;
}
