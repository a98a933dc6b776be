/* Bugs to be told apart. The first byte picks one; the rest varies the path to it and the edges on the way.
 * With -DFROM_STDIN it has a main() of its own. */
#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static volatile unsigned sink;
static volatile int *volatile nowhere;
static void (*volatile wild)(void);
static uint8_t *volatile block;

static APART void write_to_null(void)
{
    *nowhere = 1;
}

static APART void copy_to_null(const uint8_t *data, size_t size)
{
    memcpy((void *)nowhere, data,
           size); /* faults inside the C library, at a place that depends on the size */
    sink++;
}

static APART void fail_checks(uint8_t which)
{
    assert(which != 'a');
    sink++;
    assert(which != 'b');
}

static APART void overflow_heap(size_t size)
{
    block = malloc(size);
    block[size] = 1;
    free(block);
}

static void pong(unsigned depth);

static APART void ping(unsigned depth)
{
    if (depth)
        pong(depth + 1);
    sink++;
}

static APART void pong(unsigned depth)
{
    ping(depth + 1);
    sink++;
}

static void *in_thread(void *unused)
{
    sink = (unsigned)*nowhere;
    return unused;
}

static void give_up(int number)
{
    (void)number;
    abort();
}

static APART void go_wrong(const uint8_t *data, size_t size)
{
    pthread_t thread;
    uint8_t chance = 0;
    switch (data[0]) {
    case 'H':
        signal(SIGSEGV, give_up);
        /* fall through */
    case 'n':
        write_to_null();
        break;
    case 'c':
        copy_to_null(data, size);
        break;
    case 'h':
        overflow_heap(size);
        break;
    case 'r':
        ping(1);
        break;
    case 'w':
        wild = (void (*)(void))(size * 4096 + 1); /* NOLINT(performance-no-int-to-ptr) */
        wild();
        break;
    case 't':
        pthread_create(&thread, NULL, in_thread, NULL);
        pthread_join(thread, NULL);
        break;
    case 'f':
        if (getrandom(&chance, 1, 0) == 1 && chance % 2)
            abort();
        break;
    case 's':
        if (getenv("__AFL_SHM_ID"))
            abort();
        break;
    default:
        fail_checks(data[0]);
    }
    sink++;
}

static APART void descend(const uint8_t *data, size_t size, size_t at)
{
    if (at < size && data[at] % 4)
        descend(data, size, at + 1);
    else
        go_wrong(data, size);
    sink++;
}

#ifdef FROM_STDIN
int main(void)
{
    static uint8_t data[4096];
    ssize_t size = read(STDIN_FILENO, data, sizeof data);
    if (size > 0 && size % 2)
        go_wrong(data, (size_t)size);
    else if (size > 0)
        descend(data, (size_t)size, 1);
    return 0;
}
#else
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size)
        descend(data, size, 1);
    return 0;
}
#endif
