/* table: rows of text in aligned columns. Whatever goes in comes out printable. */
#pragma once

#include "analyzer/view/screen.h"
#include "common/err.h"
#include "common/words.h"

#define STYLE_GOOD "\033[32m"
#define STYLE_WARNING "\033[33m"
#define STYLE_BAD "\033[31m"

/* Start with {.layout = layout}: a letter for each column, 'l' or 'r' for the side that it is aligned to. The
 * first row is the heading. */
struct table {
    const char *layout;
    struct words cells;
    const char **styles;
    size_t style_capacity;
};

/* Cells fill the rows from left to right. `style` may be "". A very long cell is cut, unless it ends its row.
 */
void table_add(struct table *table, const char *style, const char *format, ...) PRINTF_LIKE(3);
void table_add_headings(struct table *table, const char *const *headings);
void table_clear(struct table *table);
/* Also clears it. */
void table_print(struct table *table, const struct screen *screen);

/* Prints `label`, then `text` made printable, with later lines set under the first. On a terminal it breaks
 * lines between words. */
void print_paragraph(const struct screen *screen, const char *style, const char *label, const char *text);
