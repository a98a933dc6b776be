/* Records of a big-endian length, a tag, content and a CRC-32, of which the first must be "HEAD". A crash
 * lies behind a chain of comparisons: with a tag, a length, a negative number and a string. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { FRAME_BYTES = 12, KEYS_BYTES = 37 };

static volatile unsigned sink;

static uint32_t big(const uint8_t *at)
{
    return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
}

static uint32_t crc_of(const uint8_t *data, size_t size)
{
    uint32_t crc = UINT32_MAX;
    for (size_t bit = 0; bit < 8 * size; bit++) {
        crc ^= data[bit / 8] >> bit % 8 & 1;
        crc = crc >> 1 ^ (0xedb88320U & -(crc & 1));
    }
    return ~crc;
}

static void read_keys(const uint8_t *content)
{
    static volatile size_t word_size = 11; /* or the compiler would compare numbers instead */
    int32_t level;
    memcpy(&level, content + 20, sizeof level);
    if (level != -77777)
        return;
    sink++;
    if (memcmp(content + 4, "open sesame", word_size) != 0)
        return;
    abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (size_t at = 0; size - at >= FRAME_BYTES;) {
        uint32_t length = big(data + at);
        if (length > size - at - FRAME_BYTES)
            return 0;
        const uint8_t *tag = data + at + 4;
        if (crc_of(tag, 4 + length) != big(tag + 4 + length) || (at == 0 && big(tag) != 0x48454144))
            return 0;
        if (at > 0 && big(tag) == 0x4b455953) { /* "KEYS" */
            sink++;
            if (length == KEYS_BYTES)
                read_keys(tag + 4);
        }
        at += FRAME_BYTES + length;
    }
    return 0;
}
