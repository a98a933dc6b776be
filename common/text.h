/* text: makes names and target output, which may hold any bytes, safe to show. */
#pragma once

#include "proto/bytes.h"

/* Valid UTF-8 with no control characters: other bytes become \xNN. The caller frees it. */
char *text_printable(struct bytes raw);
/* The same, but keeps line breaks and tabs. */
char *text_printable_lines(struct bytes raw);
/* One word for a POSIX shell, quoted only if it must be. The caller frees it. */
char *text_shell_word(const char *word);
