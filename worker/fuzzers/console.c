#include "worker/fuzzers/console.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/files.h"
#include "common/memory.h"

enum {
    LAST_WORDS_BYTES = 32 << 10, /* enough to reach back over afl-fuzz's usage text */
    MAX_REASON_BYTES = 1600,     /* an error's message has room for this */
    FALLBACK_LINES = 4,
};

static off_t size_of(const struct console *console)
{
    off_t size = lseek(console->fd, 0, SEEK_END);
    return size > 0 ? size : 0;
}

void console_begin(struct console *console)
{
    if (console->fd >= 0)
        close(console->fd);
    console->fd = open(console->path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (console->fd < 0 && (console->fd = memfd_create("afl-fuzz.log", MFD_CLOEXEC)) >= 0)
        fcntl(console->fd, F_SETFL, O_APPEND);
    console_trim(console);
    console->start = size_of(console);
}

/* With a NUL after it. */
static char *read_end(const struct console *console, off_t from, size_t limit, size_t *size)
{
    off_t start = size_of(console) - (off_t)limit;
    char *text = must_alloc(limit + 1, 1);
    ssize_t count = pread(console->fd, text, limit, start > from ? start : from);
    *size = count > 0 ? (size_t)count : 0;
    return text;
}

bool console_trim(struct console *console)
{
    off_t size = size_of(console);
    bool has_grown = size != console->looked;
    console->looked = size;
    if (size <= MAX_CONSOLE_BYTES)
        return has_grown;
    size_t kept;
    char *end = read_end(console, 0, MAX_CONSOLE_BYTES, &kept), *older = must_format("%s.1", console->path);
    struct err ignored; /* on a full disk, emptying the log is all that matters */
    file_replace(older, (struct bytes){(const uint8_t *)end, kept}, 0600, WRITE_CACHED, &ignored);
    if (ftruncate(console->fd, 0) == 0)
        console->start = console->looked = 0;
    free(older);
    free(end);
    return true;
}

/* How many bytes the terminal sequence at `text` has: ESC [ parameters letter, or ESC and a character set. */
static size_t sequence_size(const char *text)
{
    size_t size = text[1] == '[' ? 2 + strspn(text + 2, "0123456789;?") : 1 + strspn(text + 1, "()");
    return text[size] != '\0' ? size + 1 : size;
}

char *console_last_words(const struct console *console)
{
    size_t size, kept = 0;
    char *text = read_end(console, console->start, LAST_WORDS_BYTES, &size);
    for (size_t i = 0; i < size;) {
        if (text[i] == '\033')
            i += sequence_size(text + i);
        else if ((unsigned char)text[i++] >= ' ' || text[i - 1] == '\n')
            text[kept++] = text[i - 1];
    }
    text[kept] = '\0';
    return text;
}

void console_close(struct console *console)
{
    if (console->fd >= 0)
        close(console->fd);
    free(console->path);
}

static const char *start_of_line(const char *text, const char *within)
{
    while (within > text && within[-1] != '\n')
        within--;
    return within;
}

static const char *last_lines(const char *text)
{
    const char *start = text + strlen(text);
    for (unsigned i = 0; i <= FALLBACK_LINES && start > text; i++)
        start = start_of_line(text, start - 1);
    return start;
}

/* Its errors begin "[-]", and come after all its lines of progress, which begin "[+]" or "[*]". */
static const char *first_error(const char *text)
{
    const char *first = NULL;
    for (const char *line = text; *line; line += strcspn(line, "\n"), line += *line == '\n') {
        if (!first && strncmp(line, "[-]", 3) == 0)
            first = line;
        else if (strncmp(line, "[*]", 3) == 0 || strncmp(line, "[+]", 3) == 0)
            first = NULL;
    }
    return first;
}

/* Without blank lines, or the place in AFL++'s source. */
static char *tidy(const char *text)
{
    char *lines = must_format("%s", text), *rest = lines, *tidied = must_alloc(strlen(text) + 2, 1);
    size_t size = 0;
    for (const char *line; (line = strsep(&rest, "\n"));) {
        if (line[strspn(line, " ")] == '\0' || strstr(line, "Location : ") ||
            strstr(line, "Stop location : "))
            continue;
        size = (size_t)(stpcpy(stpcpy(tidied + size, size > 0 ? "\n" : ""), line) - tidied);
    }
    free(lines);
    return tidied;
}

char *console_reason(const char *last_words)
{
    const char *option = strstr(last_words, "option -- '"); /* from getopt(), above pages of usage */
    option = option ? option : strstr(last_words, "option requires an argument");
    if (option) {
        option = start_of_line(last_words, option);
        return must_format("%.*s", (int)strcspn(option, "\n"), option);
    }
    const char *start = first_error(last_words);
    char *reason = tidy(start ? start : last_lines(last_words));
    size_t size = strlen(reason);
    if (size <= MAX_REASON_BYTES)
        return reason;
    /* The explanation begins with the gist, and the verdict comes last. */
    int half = MAX_REASON_BYTES / 2;
    const char *head_end = start_of_line(reason, reason + half), *tail = strchr(reason + size - half, '\n');
    char *shorter = must_format("%.*s    [...]%s", (int)(head_end - reason), reason, tail ? tail : "");
    free(reason);
    return shorter;
}
