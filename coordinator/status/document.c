#include "coordinator/status/document.h"

#include <stdlib.h>
#include <string.h>

#include "common/text.h"

static json_t *take_string(char *text)
{
    json_t *string = json_string(text);
    free(text);
    return string;
}

json_t *document_text(const char *raw)
{
    return take_string(text_printable(bytes_of_text(raw ? raw : "")));
}

json_t *document_lines(const char *raw)
{
    return take_string(text_printable_lines(bytes_of_text(raw ? raw : "")));
}

json_t *document_at(const json_t *document, const char *path)
{
    for (const char *dot; (dot = strchr(path, '.')); path = dot + 1) {
        char key[64] = "";
        size_t size = (size_t)(dot - path);
        memcpy(key, path, size < sizeof key ? size : sizeof key - 1);
        document = json_object_get(document, key);
    }
    return json_object_get(document, path);
}

uint64_t document_count_at(const json_t *document, const char *path)
{
    json_int_t number = json_integer_value(document_at(document, path));
    return number > 0 ? (uint64_t)number : 0;
}

const char *document_text_at(const json_t *document, const char *path)
{
    const char *text = json_string_value(document_at(document, path));
    return text ? text : "";
}
