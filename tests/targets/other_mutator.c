/* A user's own custom mutator, which always gives the same input for sealed.c. */
#include <stddef.h>
#include <stdint.h>

static uint8_t output[] = "\0\0\0\1wrong length on purpose";

void *afl_custom_init(void)
{
    return output;
}

void afl_custom_deinit(void)
{
}

size_t afl_custom_fuzz(void *state, const uint8_t *input, size_t size, uint8_t **out)
{
    (void)input, (void)size;
    *out = state;
    return sizeof output - 1;
}

const char *afl_custom_describe(void)
{
    return "op:other";
}
