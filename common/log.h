/* log: lines on standard error, safe from any thread. Control characters and bad UTF-8 are escaped. */
#pragma once

#include "common/err.h"

enum log_level { LOG_LEVEL_DEBUG, LOG_LEVEL_INFO, LOG_LEVEL_WARNING, LOG_LEVEL_ERROR };

void log_set_level(enum log_level lowest_shown); /* info until set */
/* A message that keeps coming from one call site is held back and counted, so that logs stay small. */
void log_at(enum log_level level, const char *format, ...) PRINTF_LIKE(2);
/* The message, and the fix on a line of its own. */
void log_err(enum log_level level, const struct err *err);
/* On a terminal, keeps `line` below the log lines, cut to its width, until replaced; NULL removes it. */
void log_set_status_line(const char *line);

#define log_debug(...) log_at(LOG_LEVEL_DEBUG, __VA_ARGS__)
#define log_info(...) log_at(LOG_LEVEL_INFO, __VA_ARGS__)
#define log_warning(...) log_at(LOG_LEVEL_WARNING, __VA_ARGS__)
#define log_error(...) log_at(LOG_LEVEL_ERROR, __VA_ARGS__)
