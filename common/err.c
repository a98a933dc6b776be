#include "common/err.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append_cause(struct err *err, const char *cause)
{
    size_t used = strlen(err->message);
    snprintf(err->message + used, sizeof err->message - used, ": %.*s", (int)(sizeof err->message - 3),
             cause);
}

void err_record(struct err *err, int code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    err->fix[0] = '\0';
    err->code = code;
    if (code) {
        char text[128];
        append_cause(err, strerror_r(code, text, sizeof text));
    }
}

void err_add_context(struct err *err, const char *format, ...)
{
    char cause[sizeof err->message];
    memcpy(cause, err->message, sizeof cause);
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    append_cause(err, cause);
}

void err_add_fix(struct err *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(err->fix, sizeof err->fix, format, args);
    va_end(args);
}
