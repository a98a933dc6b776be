/* screen: where text for people goes, and what it can show. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct screen {
    FILE *out;
    unsigned columns;
    bool is_terminal, has_colour; /* no colour under NO_COLOR or TERM=dumb */
};

struct screen screen_of(FILE *out);
/* `code` if the screen has colour, or else nothing. */
const char *screen_style(const struct screen *screen, const char *code);
#define STYLE_PLAIN "\033[0m"
#define STYLE_BOLD "\033[1m"
#define STYLE_FAINT "\033[2m"

/* Switches to the colour of relation `index`: as background for its field, or as ink for its span. */
void screen_paint(const struct screen *screen, size_t index, bool as_field);
/* "s", unless `count` is 1. */
const char *plural(size_t count);
