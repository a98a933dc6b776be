/* "RECS", then records that fill the input exactly: a type byte, a length, and the content. Types A to H are
 * leaves, and N holds more records. The options below, and ENCODING and WIDTH, choose the format. */
#include <time.h>

#include "strict.h"

#ifndef UNIT
#define UNIT 1
#endif
#ifndef INCLUSIVE
#define INCLUSIVE false /* the length counts the type byte and itself */
#endif
#ifndef TWICE
#define TWICE false /* the length is repeated after the content */
#endif
#ifndef CHECKED
#define CHECKED false /* a CRC-32 of the content follows it, in the length's byte order */
#endif
#ifndef UNSTABLE
#define UNSTABLE false /* some edges come and go by chance */
#endif

enum { MAX_DEPTH = 20000 };

static uint32_t crc32_of(struct reader content)
{
    uint32_t crc = ~0u;
    for (const uint8_t *at = content.at; at < content.end; at++) {
        crc ^= *at;
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (0xedb88320u & -(crc & 1));
    }
    return ~crc;
}

static bool read_record(struct reader *reader, uint8_t *type, struct reader *content)
{
    const uint8_t *start = reader->at;
    uint64_t length, stored;
    *type = *reader->at++;
    if (!read_number(reader, &length) || length > UINT32_MAX)
        return false;
    uint64_t header = (uint64_t)(reader->at - start) * INCLUSIVE;
    if (length * UNIT < header || !take(reader, length * UNIT - header, content))
        return false;
    if (TWICE && (!read_number(reader, &stored) || stored != length))
        return false;
    return !CHECKED || (read_fixed(reader, ENCODING, 4, &stored) && stored == crc32_of(*content));
}

static bool walk(struct reader reader, unsigned depth, bool use)
{
    while (remaining(&reader)) {
        uint8_t type;
        struct reader content;
        if (!read_record(&reader, &type, &content))
            return false;
        if (type == 'N' ? depth == MAX_DEPTH || !walk(content, depth + 1, use)
                        : type < FIRST_LEAF || type > LAST_LEAF)
            return false;
        if (use)
            use_leaf(type, content);
    }
    return true;
}

static void use_after_checking(struct reader reader)
{
    if (walk(reader, 0, false))
        walk(reader, 0, true);
}

/* Some edges flicker on every other run, and some only rarely. */
static void flicker(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    uint32_t chance = (uint32_t)((uint64_t)now.tv_nsec * 0x9e3779b97f4a7c15u >> 32);
#define FLICKER(bits)                                                                                        \
    if (chance & (bits))                                                                                     \
    sink = (bits)
    FLICKER(0x1);
    FLICKER(0x2);
    FLICKER(0x4);
    FLICKER(0x8);
    FLICKER(0x30);
    FLICKER(0x1c0);
    FLICKER(0x1e00);
    FLICKER(0x7e000);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct reader reader = {data, data + size};
    if (!expect(&reader, "RECS"))
        return 0;
    if (UNSTABLE)
        flicker();
    use_after_checking(reader);
    return 0;
}
