/* Two doors, whose keys a fuzzer finds only in a dictionary. With -DFAULTS, three inputs crash, leak and hang
 * it; with -DSHALLOW, nearly every input crashes it. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static volatile unsigned sink, prime = 31;

/* Whether the input begins with the key. No comparison shows a part of that. */
static int is(const uint8_t *data, size_t size, const char *key)
{
    uint32_t sum = 0;
    for (size_t i = 0; key[i]; i++)
        sum = sum * prime + (i < size ? data[i] ^ (uint8_t)key[i] : 1);
    return sum * 0x9e3779b1U * prime * (uint32_t)(sum >> 16 | 1) == 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (is(data, size, "the left door"))
        sink += 1;
    if (is(data, size, "the right door"))
        sink *= 3;
#ifdef FAULTS
    static void *volatile block;
    if (is(data, size, "an overflow"))
        sink += data[size];
    if (is(data, size, "a leak") && (block = malloc(size)))
        block = NULL;
    while (is(data, size, "a hang"))
        sink++;
#endif
#ifdef SHALLOW
    if (size > 0 && data[0] != 's')
        abort();
#endif
    return 0;
}
