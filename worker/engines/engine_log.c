#include "worker/engines/engine_log.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static struct bytes take_line(const char **text)
{
    struct bytes line = {(const uint8_t *)*text, strcspn(*text, "\n")};
    *text += line.size + ((*text)[line.size] == '\n');
    return line;
}

static const char *find(struct bytes line, const char *word)
{
    return memmem(line.data, line.size, word, strlen(word));
}

static uint64_t number_after(struct bytes line, const char *key)
{
    enum { MAX_DIGITS = 15 }; /* which any report can carry */
    const char *at = find(line, key);
    at = at ? at + strlen(key) : "";
    return isdigit((unsigned char)*at) && strspn(at, "0123456789") <= MAX_DIGITS ? strtoull(at, NULL, 10) : 0;
}

void engine_log_read_figures(const char *text, struct engine_figures *figures)
{
    while (*text) {
        struct bytes line = take_line(&text);
        if (line.data[0] == '#' && find(line, " exec/s: "))
            *figures =
                (struct engine_figures){number_after(line, "#"), number_after(line, " cov: "),
                                        number_after(line, " corp: "), number_after(line, " exec/s: "), true};
    }
}

struct bytes engine_log_verdict(const char *text)
{
    struct bytes last = {0}, error = {0};
    while (*text) {
        struct bytes line = take_line(&text);
        if (find(line, "SUMMARY: ") || (!error.size && find(line, "ERROR: ")))
            error = line;
        last = line.size ? line : last;
    }
    return error.size ? error : last;
}
