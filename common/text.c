#include "common/text.h"

#include <stdio.h>
#include <string.h>

#include "common/memory.h"

static bool is_control(uint32_t code)
{
    bool reorders_text = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || reorders_text;
}

/* The size of the printable character that begins `rest`, or 0. */
static size_t printable_size(struct bytes rest)
{
    static const uint32_t lowest_of_size[] = {0, 0, 0x80, 0x800, 0x10000};
    uint8_t lead = rest.data[0];
    if (lead < 0x80)
        return !is_control(lead);
    size_t size = lead >= 0xf8 ? 0 : lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc0 ? 2 : 0;
    if (size == 0 || size > rest.size)
        return 0;
    uint32_t code = lead & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((rest.data[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (rest.data[i] & 0x3f);
    }
    bool is_surrogate = code >= 0xd800 && code < 0xe000;
    return code < lowest_of_size[size] || code > 0x10ffff || is_surrogate || is_control(code) ? 0 : size;
}

static char *escape(struct bytes raw, bool keep_lines)
{
    char *text = must_alloc(4 * raw.size + 1, 1);
    char *out = text;
    for (size_t at = 0; at < raw.size;) {
        bool is_layout = keep_lines && (raw.data[at] == '\n' || raw.data[at] == '\t');
        size_t size = is_layout ? 1 : printable_size(bytes_slice(raw, at, raw.size));
        if (size == 0)
            out += snprintf(out, 5, "\\x%02x", raw.data[at++]);
        for (; size > 0; size--)
            *out++ = (char)raw.data[at++];
    }
    return text;
}

char *text_printable(struct bytes raw)
{
    return escape(raw, false);
}

char *text_printable_lines(struct bytes raw)
{
    return escape(raw, true);
}

char *text_shell_word(const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";
    size_t size = strlen(word);
    if (size && strspn(word, plain) == size)
        return must_copy(word, size);
    char *quoted = must_alloc(4 * size + 3, 1);
    char *out = quoted;
    *out++ = '\'';
    for (; *word; word++) {
        if (*word == '\'')
            out = stpcpy(out, "'\\''");
        else
            *out++ = *word;
    }
    *out = '\'';
    return quoted;
}
