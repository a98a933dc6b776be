#include "cli/status/table.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"

enum { MAX_CELL_WIDTH = 32, GAP = 2, MIN_PARAGRAPH_WIDTH = 20 };

static bool begins_character(char byte)
{
    return (byte & 0xc0) != 0x80;
}

static int width_of(const char *text)
{
    int width = 0;
    for (; *text; text++)
        width += begins_character(*text);
    return width;
}

static void cut_to_fit(char *text)
{
    static const char dots[] = "...";
    if (width_of(text) <= MAX_CELL_WIDTH)
        return;
    for (size_t kept = 0; !begins_character(*text) || kept++ < MAX_CELL_WIDTH - strlen(dots);)
        text++;
    memcpy(text, dots, sizeof dots);
}

void table_add(struct table *table, const char *style, const char *format, ...)
{
    char raw[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(raw, sizeof raw, format, values);
    va_end(values);
    char *cell = text_printable(bytes_of_text(raw));
    size_t index = table->cells.count;
    if ((index + 1) % strlen(table->layout) != 0)
        cut_to_fit(cell);
    table->styles = must_reserve(table->styles, &table->style_capacity, index + 1, sizeof *table->styles);
    table->styles[index] = style;
    words_add(&table->cells, cell);
}

void table_add_headings(struct table *table, const char *const *headings)
{
    for (size_t i = 0; table->layout[i]; i++)
        table_add(table, STYLE_FAINT, "%s", headings[i]);
}

void table_clear(struct table *table)
{
    free(table->styles);
    words_free(&table->cells);
    *table = (struct table){.layout = table->layout};
}

void table_print(struct table *table, const struct screen *screen)
{
    size_t columns = strlen(table->layout);
    int *widths = must_alloc(columns, sizeof *widths);
    for (size_t i = 0; i < table->cells.count; i++)
        if (width_of(table->cells.items[i]) > widths[i % columns])
            widths[i % columns] = width_of(table->cells.items[i]);
    int owed = 0; /* spaces, held back so that no line ends with them */
    for (size_t i = 0; i < table->cells.count; i++) {
        const char *cell = table->cells.items[i];
        size_t column = i % columns;
        int padding = widths[column] - width_of(cell);
        bool is_right = table->layout[column] == 'r';
        owed += is_right ? padding : 0;
        if (*cell) {
            fprintf(screen->out, "%*s%s%s%s", owed, "", screen_style(screen, table->styles[i]), cell,
                    screen_style(screen, STYLE_PLAIN));
            owed = 0;
        }
        owed += GAP + (is_right ? 0 : padding);
        if (column + 1 == columns) {
            fputc('\n', screen->out);
            owed = 0;
        }
    }
    free(widths);
    table_clear(table);
}

/* Whole words, as many as fit, and at least one. */
static size_t line_size(const char *text, size_t room)
{
    if (strlen(text) <= room)
        return strlen(text);
    const char *space = memrchr(text, ' ', room + 1);
    return space ? (size_t)(space - text) : strcspn(text, " ");
}

void print_paragraph(const struct screen *screen, const char *style, const char *label, const char *text)
{
    size_t indent = strlen(label);
    bool wraps = screen->is_terminal && screen->columns >= indent + MIN_PARAGRAPH_WIDTH;
    char *printable = text_printable(bytes_of_text(text));
    fprintf(screen->out, "%s%s%s", screen_style(screen, style), label, screen_style(screen, STYLE_PLAIN));
    for (const char *rest = printable;; rest++) {
        size_t size = line_size(rest, wraps ? screen->columns - indent : SIZE_MAX);
        fprintf(screen->out, "%.*s\n", (int)size, rest);
        rest += size;
        if (!*rest)
            break;
        fprintf(screen->out, "%*s", (int)indent, "");
    }
    free(printable);
}
