#include "common/log.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/text.h"

enum {
    BURST_LINES = 20, /* from one source in one window; the rest are counted */
    WINDOW_MS = 60000,
    SOURCES = 256,
    MAX_LINE_BYTES = 4096,
};

struct source {
    uint64_t key;
    uint64_t window_start_ms;
    unsigned lines;
};

static struct {
    pthread_mutex_t lock;
    enum log_level lowest_shown;
    char *status_line;
    struct source sources[SOURCES];
} state = {.lock = PTHREAD_MUTEX_INITIALIZER, .lowest_shown = LOG_LEVEL_INFO};

void log_set_level(enum log_level lowest_shown)
{
    state.lowest_shown = lowest_shown;
}

static void erase_status_line(void)
{
    if (state.status_line)
        fputs("\r\033[K", stderr);
}

static void draw_status_line(void)
{
    if (!state.status_line)
        return;
    struct winsize window = {0};
    int columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : 80;
    int size = 0;
    for (int used = 0; state.status_line[size]; size++) {
        bool begins_character = (state.status_line[size] & 0xc0) != 0x80;
        if (begins_character && ++used >= columns)
            break;
    }
    fprintf(stderr, "%.*s", size, state.status_line);
}

void log_set_status_line(const char *line)
{
    if (!isatty(STDERR_FILENO))
        return;
    pthread_mutex_lock(&state.lock);
    erase_status_line();
    free(state.status_line);
    state.status_line = line ? text_printable(bytes_of_text(line)) : NULL;
    draw_status_line();
    pthread_mutex_unlock(&state.lock);
}

/* False if this line is to be held back. Otherwise *held says how many were since the last one shown. */
static bool admit(uint64_t key, unsigned *held)
{
    struct source *source = &state.sources[key % (SOURCES - 1)];
    uint64_t now_ms = clock_monotonic_ms();
    *held = 0;
    if (source->key != key || now_ms - source->window_start_ms >= WINDOW_MS) {
        if (source->key == key && source->lines > BURST_LINES)
            *held = source->lines - BURST_LINES;
        *source = (struct source){key, now_ms, 0};
    }
    return ++source->lines <= BURST_LINES;
}

static void write_line(enum log_level level, uint64_t key, const char *line)
{
    pthread_mutex_lock(&state.lock);
    unsigned held = 0;
    if (level == LOG_LEVEL_DEBUG || admit(key, &held)) {
        char *shown = text_printable_lines(bytes_of_text(line));
        erase_status_line();
        if (held)
            fprintf(stderr, "shiftwork: %u more messages like the next were left out\n", held);
        fprintf(stderr, "shiftwork: %s%s\n", level == LOG_LEVEL_WARNING ? "warning: " : "", shown);
        draw_status_line();
        free(shown);
    }
    pthread_mutex_unlock(&state.lock);
}

void log_at(enum log_level level, const char *format, ...)
{
    if (level < state.lowest_shown)
        return;
    char line[MAX_LINE_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    write_line(level, (uintptr_t)format, line);
}

void log_err(enum log_level level, const struct err *err)
{
    if (level < state.lowest_shown)
        return;
    char line[MAX_LINE_BYTES];
    snprintf(line, sizeof line, "%s%s%s", err->message, err->fix[0] ? "\n  fix: " : "", err->fix);
    write_line(level, (uintptr_t)__builtin_return_address(0), line);
}
