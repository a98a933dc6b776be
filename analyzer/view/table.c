#include "analyzer/view/finding.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/text.h"

enum { TEXT_COLUMNS = 62, MIN_MAP_COLUMNS = 12, MAX_MAP_COLUMNS = 64 };

void finding_print_summary(const struct finding *finding, const struct screen *screen)
{
    const struct result *result = finding->result;
    char *name = text_printable(bytes_of_text(finding->name));
    fprintf(screen->out, "%s%s%s: %zu byte%s, ", screen_style(screen, STYLE_BOLD), name,
            screen_style(screen, STYLE_PLAIN), finding->input.size, plural(finding->input.size));
    free(name);
    if (result->outcome != OUTCOME_OK) {
        fprintf(screen->out, "not searched: the target %s on it\n",
                result->outcome == OUTCOME_CRASH ? "crashes" : "hangs");
        return;
    }
    fprintf(screen->out, "%zu field%s%s %s(%" PRIu64 " execution%s, %.1f ms)%s\n", result->relation_count,
            plural(result->relation_count), result->complete ? "" : " so far",
            screen_style(screen, STYLE_FAINT), result->executions, plural(result->executions),
            (double)result->microseconds / 1000, screen_style(screen, STYLE_PLAIN));
}

/* The whole input in `columns` cells: where the field is, and what it spans. */
static void print_map(const struct finding *finding, size_t index, size_t columns,
                      const struct screen *screen)
{
    const struct relation *relation = &finding->result->relations[index];
    size_t size = finding->input.size, field = relation->pos * columns / size;
    size_t first = relation->start * columns / size, last = (relation->end * columns + size - 1) / size;
    const char *previous = NULL;
    for (size_t cell = 0; cell < columns; cell++) {
        bool in_span = relation->start < relation->end && cell >= first && cell < last;
        const char *mark = cell == field ? "■" : in_span ? "━" : "·";
        if (mark != previous) {
            fputs(screen_style(screen, STYLE_PLAIN), screen->out);
            if (cell == field || in_span)
                screen_paint(screen, index, false);
            else
                fputs(screen_style(screen, STYLE_FAINT), screen->out);
        }
        fputs(mark, screen->out);
        previous = mark;
    }
    fputs(screen_style(screen, STYLE_PLAIN), screen->out);
}

static void print_row(const struct finding *finding, size_t index, size_t map_columns,
                      const struct screen *screen)
{
    const struct relation *relation = &finding->result->relations[index];
    uint64_t number = 0;
    relation_read(relation, finding->input, &number);
    char value[32], encoding[32], span[32];
    if (relation_is_checksum(relation))
        snprintf(value, sizeof value, "%08" PRIx64, number);
    else if (relation->unit > 1)
        snprintf(value, sizeof value, "%" PRIu64 " x %u", number, relation->unit);
    else
        snprintf(value, sizeof value, "%" PRIu64, number);
    snprintf(encoding, sizeof encoding, "%u %s", relation->width, encoding_name(relation->encoding));
    snprintf(span, sizeof span, "0x%" PRIx32 "..0x%" PRIx32, relation->start, relation->end);
    fputs("  ", screen->out);
    screen_paint(screen, index, true);
    fprintf(screen->out, "%4zu %s 0x%-6" PRIx32 "%-7s %-9s %9s  %-*s", index + 1,
            screen_style(screen, STYLE_PLAIN), relation->pos, relation_kind_name(relation->kind), encoding,
            value, map_columns ? 17 : 0, span);
    if (map_columns)
        print_map(finding, index, map_columns, screen);
    fputc('\n', screen->out);
}

void finding_print_table(const struct finding *finding, const struct screen *screen)
{
    if (!finding->result->relation_count)
        return;
    size_t map_columns = 0;
    if (screen->is_terminal && screen->columns > TEXT_COLUMNS + MIN_MAP_COLUMNS)
        map_columns = screen->columns - TEXT_COLUMNS - 1;
    if (map_columns > MAX_MAP_COLUMNS)
        map_columns = MAX_MAP_COLUMNS;
    fprintf(screen->out, "%s  %4s  %-8s%-7s %-9s %9s  %s%s\n", screen_style(screen, STYLE_FAINT), "#", "at",
            "kind", "bytes", "value", "span", screen_style(screen, STYLE_PLAIN));
    for (size_t i = 0; i < finding->result->relation_count; i++)
        print_row(finding, i, map_columns, screen);
}
