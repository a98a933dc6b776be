/* A target for the analyzer's tests, in every way of taking input. It parses "M", a length byte, that many
 * bytes and "END". An input that begins with one of the words in obey() makes it misbehave.
 *
 * Build it with -DLIBFUZZER, -DSHARED_LOOP, -DSTDIN_LOOP, -DDEFERRED or none of them. The last two read the
 * file named by their argument, if there is one. -DTRIVIAL makes it do next to nothing. */
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static volatile unsigned sink;
static const char *input_path;

static int begins(const uint8_t *data, size_t size, const char *word)
{
    return size >= strlen(word) && memcmp(data, word, strlen(word)) == 0;
}

static void litter(void)
{
    static char block[1 << 16];
    for (int i = 0; i < 300; i++) {
        char name[] = "litter-XXXXXX";
        close(mkstemp(name));
    }
    for (int i = 0; i < 32; i++)
        sink += (unsigned)write(STDERR_FILENO, block, sizeof block);
    usleep(100 * 1000);
}

/* Maps one file again and again, which counts as resident but costs nothing. */
static void leak(void)
{
    enum { PIECE = 4 << 20 };
    int fd = fileno(tmpfile());
    if (ftruncate(fd, PIECE) != 0)
        abort();
    for (int i = 0; i < 300; i++)
        sink += mmap(NULL, PIECE, PROT_READ, MAP_SHARED | MAP_POPULATE, fd, 0) != MAP_FAILED;
    usleep(250 * 1000);
}

static void obey(const uint8_t *data, size_t size)
{
    if (begins(data, size, "crash"))
        abort();
    while (begins(data, size, "spin"))
        sink++;
    if (begins(data, size, "sleep"))
        pause();
    if (begins(data, size, "slow"))
        usleep(300 * 1000);
    if (begins(data, size, "parricide")) {
        kill(getppid(), SIGKILL);
        pause();
    }
    if (begins(data, size, "exit"))
        exit(7);
    if (begins(data, size, "greedy") && !(input_path = malloc(512 << 20)))
        abort();
    if (begins(data, size, "leak"))
        leak();
    if (begins(data, size, "unlink") && input_path)
        unlink(input_path);
    if (begins(data, size, "litter"))
        litter();
}

static void parse(const uint8_t *data, size_t size)
{
    if (size < 2 || data[0] != 'M')
        return;
    if (size < 5 + (size_t)data[1]) {
        /* Only a probe gets here, so these are for the analyzer to find. */
        const char *mood = getenv("MOODS_OVERRUN");
        if (mood)
            obey((const uint8_t *)mood, strlen(mood));
        return;
    }
    const uint8_t *end = data + 2 + data[1];
    if (memcmp(end, "END", 3) != 0)
        return;
    for (const uint8_t *at = data + 2; at < end; at++) {
        if (*at == 'a')
            sink = 1;
        else if (*at == 'b')
            sink += 2;
        else if (*at == 'c')
            sink *= 3;
    }
}

static void take(const uint8_t *data, size_t size)
{
#ifdef TRIVIAL
    if (size && data[0] == 'M')
        sink++;
    return;
#endif
    obey(data, size);
    parse(data, size);
}

#if defined(LIBFUZZER)
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    take(data, size);
    return 0;
}
#elif defined(SHARED_LOOP)
__AFL_FUZZ_INIT();

int main(void)
{
    __AFL_INIT();
    const uint8_t *data = __AFL_FUZZ_TESTCASE_BUF;
    while (__AFL_LOOP(7)) /* few turns, so that tests meet the last one */
        take(data, __AFL_FUZZ_TESTCASE_LEN);
    return 0;
}
#else
static void take_from(int fd)
{
    static uint8_t data[1 << 20];
    ssize_t size = read(fd, data, sizeof data);
    take(data, size > 0 ? (size_t)size : 0);
}

int main(int argc, char **argv)
{
    input_path = argc > 1 ? argv[1] : NULL;
#ifdef DEFERRED
    __AFL_INIT();
#endif
#ifdef STDIN_LOOP
    while (__AFL_LOOP(1000))
#endif
        take_from(input_path ? open(input_path, O_RDONLY) : STDIN_FILENO);
    return 0;
}
#endif
