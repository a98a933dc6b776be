/* A strict parser of   "NC" size:u16 ( size:u8 name | size:u16 body ) crc:u32   (big-endian), where the
 * CRC-32 covers all that is before it. Its bug needs both parts to be longer than in the seed. */
#include <stdint.h>
#include <stdlib.h>

enum { LONG_NAME = 24, LONG_BODY = 40 };

static volatile unsigned sink, zero;

/* Several edges for each use: a real parser does more the further it gets. */
#define EDGE (void)(zero || sink++)
#define WORK (EDGE, EDGE, EDGE, EDGE, EDGE, EDGE)

static uint32_t crc_of(const uint8_t *data, size_t size)
{
    uint32_t crc = UINT32_MAX;
    for (size_t bit = 0; bit < 8 * size; bit++)
        crc = crc >> 1 ^ (0xedb88320 & -((crc ^ data[bit / 8] >> bit % 8) & 1));
    return ~crc;
}

static uint32_t number(const uint8_t *data, size_t width)
{
    uint32_t value = 0;
    for (size_t i = 0; i < width; i++)
        value = value << 8 | data[i];
    return value;
}

static void use(size_t name_size, size_t body_size)
{
    WORK;
    if (name_size >= LONG_NAME)
        EDGE;
    if (body_size >= LONG_BODY)
        EDGE;
    if (name_size >= LONG_NAME && body_size >= LONG_BODY)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 11 || data[0] != 'N' || data[1] != 'C')
        return 0;
    size_t outer = number(data + 2, 2), name = data[4];
    if (outer + 8 != size)
        return 0;
    WORK;
    /* By a product, so that no engine can copy the right value from the comparison. */
    if ((crc_of(data, size - 4) ^ number(data + size - 4, 4)) * (zero + 0x9e3779b1U) != zero)
        return 0;
    WORK;
    if (name + 3 > outer)
        return 0;
    WORK;
    size_t body = number(data + 5 + name, 2);
    if (name + 3 + body == outer)
        use(name, body);
    return 0;
}
