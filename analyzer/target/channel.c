#include "analyzer/target/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

static void close_end(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

bool channel_open(struct channel *channel, const atomic_bool *cancel, struct err *err)
{
    *channel = (struct channel){.control = {-1, -1}, .status = {-1, -1}, .cancel = cancel};
    if (pipe2(channel->control, O_CLOEXEC) == 0 && pipe2(channel->status, O_CLOEXEC) == 0 &&
        fcntl(channel->control[1], F_SETFL, O_NONBLOCK) == 0)
        return true;
    err_errno(err, errno, "create the fork server's pipes");
    channel_close(channel);
    return err_fix(err, "raise the limit on open files (ulimit -n), or run fewer jobs");
}

void channel_hand_over(struct channel *channel)
{
    close_end(&channel->status[1]);
}

void channel_close(struct channel *channel)
{
    for (int end = 0; end < 2; end++) {
        close_end(&channel->control[end]);
        close_end(&channel->status[end]);
    }
}

bool channel_is_cancelled(const struct channel *channel)
{
    return channel->cancel && atomic_load_explicit(channel->cancel, memory_order_relaxed);
}

bool channel_send(struct channel *channel, uint32_t word)
{
    return write(channel->control[1], &word, sizeof word) == sizeof word;
}

static enum wait_result refill(struct channel *channel, uint64_t wait_us)
{
    struct pollfd readable = {.fd = channel->status[0], .events = POLLIN};
    for (;;) {
        uint64_t slice_us = wait_us < MAX_WAIT_US ? wait_us : MAX_WAIT_US;
        int ready = ppoll(&readable, 1, &(struct timespec){.tv_nsec = (long)slice_us * 1000}, NULL);
        if (ready > 0)
            break;
        if (channel_is_cancelled(channel))
            return WAIT_CANCELLED;
        if (ready == 0 || errno != EINTR)
            wait_us -= slice_us;
        if (!wait_us)
            return WAIT_TIMED_OUT;
    }
    ssize_t size = read(readable.fd, channel->buffer, sizeof channel->buffer);
    channel->taken = 0;
    channel->buffered = size > 0 ? (size_t)size : 0;
    return size > 0 ? WAIT_DONE : WAIT_CLOSED;
}

enum wait_result channel_receive(struct channel *channel, void *data, size_t size, uint64_t wait_us)
{
    for (size_t done = 0; done < size;) {
        enum wait_result result = channel->taken < channel->buffered ? WAIT_DONE : refill(channel, wait_us);
        if (result != WAIT_DONE)
            return result;
        size_t piece = channel->buffered - channel->taken;
        if (piece > size - done)
            piece = size - done;
        memcpy((uint8_t *)data + done, channel->buffer + channel->taken, piece);
        channel->taken += piece;
        done += piece;
    }
    return WAIT_DONE;
}

bool channel_is_closed(const struct channel *channel)
{
    struct pollfd status = {.fd = channel->status[0]};
    return poll(&status, 1, 0) > 0 && (status.revents & POLLHUP);
}
