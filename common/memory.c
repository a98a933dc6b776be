#include "common/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static void *or_abort(void *memory)
{
    if (!memory) {
        fputs("shiftwork: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *must_alloc(size_t count, size_t size)
{
    return or_abort(calloc(count ? count : 1, size ? size : 1));
}

void *must_copy(const void *source, size_t size)
{
    return or_abort(bytes_copy((struct bytes){source, size}));
}

char *must_format(const char *format, ...)
{
    char *text = NULL;
    va_list args;
    va_start(args, format);
    int size = vasprintf(&text, format, args);
    va_end(args);
    return or_abort(size < 0 ? NULL : text);
}

void *must_reserve(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    if (items && needed <= *capacity)
        return items;
    *capacity = needed + needed / 2 + 8;
    return or_abort(reallocarray(items, *capacity, item_size));
}
