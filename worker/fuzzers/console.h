/* console: the log that takes an afl-fuzz's output. It is a file and not a pipe, so that afl-fuzz never
 * waits for us to read it. */
#pragma once

#include <sys/types.h>

#include "proto/bytes.h"

enum { MAX_CONSOLE_BYTES = 1 << 20 };

struct console {
    char *path;
    int fd;       /* -1 until it is open */
    off_t start;  /* of the present process's output */
    off_t looked; /* the size at the last console_trim() */
};

/* Before each start. Where the file cannot be made, as on a full disk, the output is kept in memory. */
void console_begin(struct console *console);
/* Past MAX_CONSOLE_BYTES, moves the end of the log to PATH.1 and empties it. True if it has grown. */
bool console_trim(struct console *console);
/* The end of the present process's output, without colours. The caller frees it. */
char *console_last_words(const struct console *console);
void console_close(struct console *console);

/* The lines of those last words that say why afl-fuzz gave up. The caller frees them. */
char *console_reason(const char *last_words);
