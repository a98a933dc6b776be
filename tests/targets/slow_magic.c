/* A crash behind a magic number, in a target that is slow and reads every byte, so that a search is long. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef RUN_US
#define RUN_US 1000
#endif

static volatile unsigned sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint32_t magic;
    if (size < sizeof magic)
        return 0;
    usleep(RUN_US);
    memcpy(&magic, data, sizeof magic);
    if (magic == 0x4b455953)
        abort();
    for (size_t at = sizeof magic; at < size; at++)
        if (data[at] != 'x')
            return 0;
    sink++;
    return 0;
}
