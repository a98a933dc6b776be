/* err: one message with a cause and a fix. The lowest layer records the cause, each caller adds what it was
 * doing, and whoever knows the remedy adds it. Every setter returns false, to be returned in turn. */
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

struct err {
    char message[2048];
    char fix[512]; /* empty when none is known */
    int code;      /* the errno value behind it, or 0 */
};

void err_record(struct err *err, int code, const char *format, ...) PRINTF_LIKE(3);
void err_add_context(struct err *err, const char *format, ...) PRINTF_LIKE(2);
void err_add_fix(struct err *err, const char *format, ...) PRINTF_LIKE(2);

static inline bool err_failed(void)
{
    return false;
}

/* These are macros so that compilers and static analysis can see the false. */
#define err_set(err, ...) (err_record(err, 0, __VA_ARGS__), err_failed())
#define err_errno(err, code, ...) (err_record(err, code, __VA_ARGS__), err_failed()) /* adds ": strerror" */
#define err_wrap(err, ...) (err_add_context(err, __VA_ARGS__), err_failed()) /* puts "context: " first */
#define err_fix(err, ...) (err_add_fix(err, __VA_ARGS__), err_failed())
