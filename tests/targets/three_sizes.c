/* A strict parser of   "SW" total:u32 | size:u16 name | size:u16 body   (big-endian), where the total counts
 * the whole input and nothing may follow the body. Its bug needs both parts to be longer than in the seed, so
 * all three sizes must change together. */
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { HEADER_BYTES = 6, SIZE_BYTES = 2, LONG_NAME = 24, LONG_BODY = 40 };

struct part {
    const uint8_t *data;
    size_t size;
};

static const char password[] = "sesame!!"; /* an edge that only a fuzzer with a dictionary reaches */
static volatile unsigned sink, zero;

/* Several edges for each use: a real parser does more the further it gets. */
#define EDGE                                                                                                 \
    do {                                                                                                     \
        if (!zero)                                                                                           \
            sink++;                                                                                          \
    } while (0)
#define WORK                                                                                                 \
    EDGE;                                                                                                    \
    EDGE;                                                                                                    \
    EDGE;                                                                                                    \
    EDGE;                                                                                                    \
    EDGE;                                                                                                    \
    EDGE

static int take_part(struct part *rest, struct part *part)
{
    if (rest->size < SIZE_BYTES)
        return 0;
    size_t size = (size_t)rest->data[0] << 8 | rest->data[1];
    if (size > rest->size - SIZE_BYTES)
        return 0;
    *part = (struct part){rest->data + SIZE_BYTES, size};
    *rest = (struct part){part->data + size, rest->size - SIZE_BYTES - size};
    return 1;
}

static void use(struct part name, struct part body)
{
    WORK;
    if (body.size >= sizeof password - 1 && memcmp(body.data, password, sizeof password - 1) == 0)
        EDGE;
    if (name.size >= LONG_NAME)
        EDGE;
    if (body.size >= LONG_BODY)
        EDGE;
    if (name.size >= LONG_NAME && body.size >= LONG_BODY)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < HEADER_BYTES || data[0] != 'S' || data[1] != 'W')
        return 0;
    if (((size_t)data[2] << 24 | (size_t)data[3] << 16 | (size_t)data[4] << 8 | data[5]) != size)
        return 0;
    WORK;
    struct part rest = {data + HEADER_BYTES, size - HEADER_BYTES}, name, body;
    if (!take_part(&rest, &name))
        return 0;
    WORK;
    if (take_part(&rest, &body) && rest.size == 0)
        use(name, body);
    return 0;
}
