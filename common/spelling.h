/* spelling: finds the known word nearest to a misspelt one. */
#pragma once

#include <stddef.h>

/* Start with {.typed = word}, offer each known word, then read `nearest`. Words are borrowed. */
struct spelling {
    const char *typed;
    const char *nearest; /* NULL until a word is offered */
    size_t distance;
};

void spelling_offer(struct spelling *spelling, const char *known);
