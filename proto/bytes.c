#include "proto/bytes.h"

#include <stdlib.h>
#include <string.h>

bool bytes_equal(struct bytes a, struct bytes b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

struct bytes bytes_of_text(const char *text)
{
    return (struct bytes){(const uint8_t *)text, strlen(text)};
}

uint8_t *bytes_copy(struct bytes source)
{
    uint8_t *copy = malloc(source.size + 1);
    if (!copy)
        return NULL;
    if (source.size)
        memcpy(copy, source.data, source.size);
    copy[source.size] = 0;
    return copy;
}
