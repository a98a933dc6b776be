#include "common/ini_file.h"

#include <ctype.h>
#include <iconv.h>
#include <ini.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/files.h"
#include "common/memory.h"

enum { MAX_FILE_BYTES = 1 << 20 };

struct parser {
    char *rest;       /* what has not been read yet */
    char *whole_line; /* inih sees only its first 199 bytes */
    unsigned line;
    struct ini_file *file;
    size_t capacity;
};

/* Editors and web pages slip in no-break spaces, zero-width spaces and byte-order marks. */
static const char *const blanks[] = {" ", "\t", "\xc2\xa0", "\xe2\x80\x8b", "\xef\xbb\xbf"};

static char *skip_blanks(char *text)
{
    for (size_t i = 0; i < COUNT_OF(blanks);) {
        size_t size = strlen(blanks[i]);
        bool found = strncmp(text, blanks[i], size) == 0;
        text += found ? size : 0;
        i = found ? 0 : i + 1;
    }
    return text;
}

static char *trim(char *text)
{
    text = skip_blanks(text);
    char *end = text;
    while (*skip_blanks(end))
        end = skip_blanks(end) + 1;
    *end = '\0';
    return text;
}

static bool is_comment_or_end(const char *text)
{
    return *text == '\0' || *text == ';' || *text == '#';
}

/* Cuts quotes that enclose all of `text`, or else a comment after it. */
static char *bare(char *text)
{
    static const char *const quotes[][2] = {{"\"", "\""}, {"'", "'"}, {"“", "”"}, {"‘", "’"}};
    char *start = skip_blanks(text);
    for (size_t i = 0; i < COUNT_OF(quotes); i++) {
        size_t size = strlen(quotes[i][0]);
        char *close = strncmp(start, quotes[i][0], size) == 0 ? strstr(start + size, quotes[i][1]) : NULL;
        if (close && is_comment_or_end(skip_blanks(close + size))) {
            *close = '\0';
            return start + size;
        }
    }
    /* A value may itself begin with '#', as Z85 keys do. */
    for (char *at = start; *at; at++)
        if (isblank((unsigned char)*at) && is_comment_or_end(at + 1)) {
            *at = '\0';
            break;
        }
    return trim(start);
}

static char *canonical_name(const char *name)
{
    char *copy = must_format("%s", name);
    const char *start = bare(copy);
    memmove(copy, start, strlen(start) + 1);
    for (char *at = copy; *at; at++)
        *at = (char)(*at == '_' || *at == ' ' ? '-' : tolower((unsigned char)*at));
    return copy;
}

/* Unindents each line, which inih would otherwise take for a continuation. */
static char *next_line(char *buffer, int size, void *context)
{
    struct parser *parser = context;
    char *line = parser->rest;
    if (!*line)
        return NULL;
    char *end = line + strcspn(line, "\r\n");
    parser->rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0');
    *end = '\0';
    parser->whole_line = trim(line);
    parser->line++;
    snprintf(buffer, (size_t)size - 1, "%s", parser->whole_line);
    return buffer;
}

/* The value comes from the whole line, as inih cuts long ones and knows no quotes. */
static int add_entry(void *context, const char *section, const char *key, const char *cut_value)
{
    (void)cut_value;
    struct parser *parser = context;
    struct ini_file *file = parser->file;
    char *separator = strpbrk(parser->whole_line, "=:");
    if (!separator || !*key)
        return false;
    file->entries = must_reserve(file->entries, &parser->capacity, file->count + 1, sizeof *file->entries);
    file->entries[file->count++] = (struct ini_entry){canonical_name(section), canonical_name(key),
                                                      must_format("%s", bare(separator + 1)), parser->line};
    return true;
}

/* NULL unless `content` is UTF-16 with a byte-order mark, as Windows PowerShell writes. */
static char *from_utf16(struct bytes content, size_t *size)
{
    if (content.size < 2 ||
        (memcmp(content.data, "\xff\xfe", 2) != 0 && memcmp(content.data, "\xfe\xff", 2) != 0))
        return NULL;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return NULL;
    size_t unread = content.size, room = 2 * content.size;
    char *text = must_alloc(room + 1, 1), *from = (char *)content.data, *to = text;
    iconv(converter, &from, &unread, &to, &room);
    iconv_close(converter);
    if (unread) {
        free(text);
        return NULL;
    }
    *size = (size_t)(to - text);
    return text;
}

static bool parse_text(const char *path, char *text, size_t size, struct ini_file *file, struct err *err)
{
    if (strlen(text) != size) {
        err_set(err, "%s is not a text file", path);
        return err_fix(err, "check the path, and save the file as UTF-8");
    }
    struct parser parser = {.rest = text, .file = file};
    int bad_line = ini_parse_stream(next_line, &parser, add_entry, &parser);
    if (bad_line == 0)
        return true;
    ini_file_free(file);
    err_set(err, "%s:%d: this line is not a setting, a [section] or a comment", path, bad_line);
    return err_fix(err, "write it as: key = value");
}

bool ini_file_parse(const char *path, struct bytes content, struct ini_file *file, struct err *err)
{
    *file = (struct ini_file){0};
    size_t size = content.size;
    char *text = from_utf16(content, &size);
    if (!text)
        text = must_copy(content.data, content.size);
    bool ok = parse_text(path, text, size, file, err);
    sodium_memzero(text, size);
    free(text);
    return ok;
}

bool ini_file_read(const char *path, struct ini_file *file, struct err *err)
{
    *file = (struct ini_file){0};
    uint8_t *data;
    size_t size;
    if (!file_read(path, MAX_FILE_BYTES, &data, &size, err))
        return false;
    bool ok = ini_file_parse(path, (struct bytes){data, size}, file, err);
    sodium_memzero(data, size);
    free(data);
    return ok;
}

void ini_file_free(struct ini_file *file)
{
    for (size_t i = 0; i < file->count; i++) {
        sodium_memzero(file->entries[i].value, strlen(file->entries[i].value));
        free(file->entries[i].section);
        free(file->entries[i].key);
        free(file->entries[i].value);
    }
    free(file->entries);
    *file = (struct ini_file){0};
}
