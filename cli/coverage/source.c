#include "cli/coverage/source.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

/* The size of the comment or the quoted text that begins here; or 0. */
static size_t size_of_prose(const char *at)
{
    if (at[0] == '/' && at[1] == '/')
        return strcspn(at, "\n");
    if (at[0] == '/' && at[1] == '*') {
        const char *end = strstr(at + 2, "*/");
        return end ? (size_t)(end - at) + 2 : strlen(at);
    }
    /* A single quote may also begin a lifetime, or stand between digits. */
    if (at[0] != '"' && !(at[0] == '\'' && at[1] && (at[1] == '\\' || at[2] == '\'')))
        return 0;
    size_t size = 1;
    while (at[size] && at[size] != at[0] && at[size] != '\n')
        size += 1 + (at[size] == '\\' && at[size + 1]);
    return size + (at[size] == at[0]);
}

struct source source_of(struct bytes text)
{
    struct source source = {must_copy(text.data, text.size), must_copy(text.data, text.size), text.size, 0,
                            NULL};
    size_t capacity = 0;
    for (size_t at = 0, prose_end = 0; at <= text.size; at++) {
        if (at == 0 || source.text[at - 1] == '\n') {
            source.line_starts =
                must_reserve(source.line_starts, &capacity, source.line_count + 1, sizeof(size_t));
            source.line_starts[source.line_count++] = at;
        }
        if (at >= prose_end)
            prose_end = at + size_of_prose(source.text + at);
        if (at < prose_end && source.code[at] != '\n')
            source.code[at] = ' ';
    }
    return source;
}

void source_free(struct source *source)
{
    free(source->text);
    free(source->code);
    free(source->line_starts);
}

static size_t offset_of(const struct source *source, position at)
{
    uint32_t line = position_line(at), column = (uint32_t)at;
    size_t offset =
        line && line <= source->line_count && column ? source->line_starts[line - 1] + column - 1 : SIZE_MAX;
    return offset < source->size ? offset : source->size;
}

struct bytes source_code(const struct source *source, struct stretch stretch)
{
    size_t start = offset_of(source, stretch.start), end = offset_of(source, stretch.end);
    return start < end ? (struct bytes){(uint8_t *)source->code + start, end - start} : (struct bytes){0};
}

struct bytes source_line(const struct source *source, uint32_t line)
{
    const char *text = source->text ? source->text + offset_of(source, position_of(line, 1)) : "";
    text += strspn(text, " \t");
    return (struct bytes){(const uint8_t *)text, strcspn(text, "\r\n")};
}

size_t source_count_lines(const struct source *source, struct stretch stretch)
{
    if (!source->text)
        return stretch.end >= stretch.start ? position_line(stretch.end) - position_line(stretch.start) + 1
                                            : 0;
    struct bytes code = source_code(source, stretch);
    size_t lines = 0;
    bool is_counted = false;
    for (size_t i = 0; i < code.size; i++) {
        bool is_code = !isspace(code.data[i]) && !strchr("{};", code.data[i]);
        lines += is_code && !is_counted;
        is_counted = code.data[i] != '\n' && (is_counted || is_code);
    }
    return lines;
}

static bool is_in_name(uint8_t byte)
{
    return isalnum(byte) || byte == '_';
}

static size_t skip_spaces(struct bytes code, size_t at)
{
    while (at < code.size && isspace(code.data[at]))
        at++;
    return at;
}

bool source_next_mention(struct bytes *code, struct mention *mention)
{
    const uint8_t *text = code->data;
    size_t start = 0;
    while (start < code->size && !is_in_name(text[start]))
        start++;
    size_t end = start;
    while (end < code->size && is_in_name(text[end]))
        end++;
    if (start == end)
        return false;
    size_t next = skip_spaces(*code, end);
    *mention =
        (struct mention){.name = bytes_slice(*code, start, end),
                         .is_called = next < code->size && text[next] == '(',
                         .is_member = start && (text[start - 1] == '.' ||
                                                (start > 1 && memcmp(text + start - 2, "->", 2) == 0))};
    *code = bytes_slice(*code, end, code->size);
    return true;
}

/* `at` is at a bracket. Returns the place after the one that closes it. */
static size_t skip_brackets(struct bytes code, size_t at, uint8_t open, uint8_t close)
{
    for (size_t depth = 0; at < code.size;) {
        depth += code.data[at] == open;
        if (code.data[at++] == close && --depth == 0)
            break;
    }
    return at;
}

bool source_next_table(struct bytes *code, struct bytes *name, struct bytes *body)
{
    for (struct mention mention; source_next_mention(code, &mention);) {
        size_t at = skip_spaces(*code, 0);
        while (at < code->size && code->data[at] == '[')
            at = skip_spaces(*code, skip_brackets(*code, at, '[', ']'));
        /* The rest of the type, in `void (*name[])(int) = {`. */
        if (at + 1 < code->size && code->data[at] == ')' && code->data[at + 1] == '(')
            at = skip_spaces(*code, skip_brackets(*code, at + 1, '(', ')'));
        if (mention.is_member || at == code->size || code->data[at] != '=')
            continue;
        at = skip_spaces(*code, at + 1);
        if (at == code->size || code->data[at] != '{')
            continue;
        size_t end = skip_brackets(*code, at, '{', '}');
        *name = mention.name;
        *body = bytes_slice(*code, at, end);
        *code = bytes_slice(*code, end, code->size);
        return true;
    }
    return false;
}
