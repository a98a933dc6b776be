#include "cli/coverage/report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/status/table.h"
#include "common/memory.h"
#include "common/phrase.h"
#include "coordinator/status/document.h"

enum { LONGEST_SOURCE_LINE = 300, PRINTED_FUNCTIONS = 6 };

static const char *const measures[] = {"lines", "branches", "functions"};

static json_t *summary_json(const json_t *summary)
{
    json_t *figures = json_object();
    for (size_t i = 0; i < COUNT_OF(measures); i++) {
        const json_t *measure = json_object_get(summary, measures[i]);
        json_object_set_new(figures, measures[i],
                            json_pack("{s:I, s:I}", "covered", whole(document_count_at(measure, "covered")),
                                      "total", whole(document_count_at(measure, "count"))));
    }
    return figures;
}

json_t *coverage_figures_json(const json_t *exported)
{
    json_t *files = json_array(), *file;
    size_t index;
    json_array_foreach (json_object_get(exported, "files"), index, file) {
        if (!document_count_at(file, "summary.lines.count")) /* a header that has only macros */
            continue;
        json_t *row = json_pack("{s:o}", "path", document_text(document_text_at(file, "filename")));
        json_object_update_new(row, summary_json(json_object_get(file, "summary")));
        json_array_append_new(files, row);
    }
    return json_pack("{s:o, s:o}", "totals", summary_json(json_object_get(exported, "totals")), "files",
                     files);
}

json_t *coverage_blocker_json(const struct mapping *mapping, const struct blocker *blocker)
{
    json_t *names = json_array();
    for (size_t i = 0; i < blocker->function_count && i < MAX_NAMED_FUNCTIONS; i++)
        json_array_append_new(names, document_text(mapping->names.items[blocker->behind[i]]));
    struct bytes line = source_line(&blocker->file->source, position_line(blocker->at));
    char *text = must_copy(line.data, line.size < LONGEST_SOURCE_LINE ? line.size : LONGEST_SOURCE_LINE);
    for (char *tab = text; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    json_t *object = json_pack(
        "{s:o, s:I, s:I, s:o, s:o, s:s, s:I, s:I, s:I, s:o}", "file", document_text(blocker->file->path),
        "line", whole(position_line(blocker->at)), "column", whole((uint32_t)blocker->at), "function",
        document_text(mapping->names.items[blocker->function]), "source", document_text(text), "never",
        blocker->never_true ? "true" : "false", "reached", whole(blocker->reached), "lines_behind",
        whole(blocker->lines), "function_count", whole(blocker->function_count), "functions_behind", names);
    free(text);
    return object;
}

/* How many bytes of folders all the paths begin with. */
static size_t common_folder_size(const json_t *files)
{
    const char *first = document_text_at(json_array_get(files, 0), "path");
    size_t size = strlen(first);
    for (size_t i = 1; i < json_array_size(files); i++)
        while (strncmp(first, document_text_at(json_array_get(files, i), "path"), size) != 0)
            size--;
    while (size && first[size - 1] != '/')
        size--;
    return size > 1 ? size : 0;
}

static void add_row(struct table *table, const char *style, const json_t *figures, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(measures); i++) {
        const json_t *measure = json_object_get(figures, measures[i]);
        uint64_t covered = document_count_at(measure, "covered"), total = document_count_at(measure, "total");
        if (total)
            table_add(table, style, "%" PRIu64 "/%" PRIu64 " %3" PRIu64 "%%", covered, total,
                      100 * covered / total);
        else
            table_add(table, style, "-");
    }
    table_add(table, style, "%s", name);
}

static void print_files(const struct screen *screen, const json_t *report, size_t folder_size)
{
    const json_t *files = json_object_get(report, "files");
    struct table table = {.layout = "rrrl"};
    char *heading = must_format("file%s%.*s", folder_size ? " in " : "", (int)folder_size,
                                document_text_at(json_array_get(files, 0), "path"));
    table_add_headings(&table, (const char *[]){measures[0], measures[1], measures[2], heading});
    for (size_t i = 0; i < json_array_size(files); i++)
        add_row(&table, "", json_array_get(files, i),
                document_text_at(json_array_get(files, i), "path") + folder_size);
    add_row(&table, STYLE_BOLD, json_object_get(report, "totals"), "in all");
    table_print(&table, screen);
    free(heading);
}

static void print_functions(const struct screen *screen, const json_t *blocker)
{
    const json_t *names = json_object_get(blocker, "functions_behind");
    uint64_t count = document_count_at(blocker, "function_count");
    char *list = NULL;
    for (size_t i = 0; i < count && i <= PRINTED_FUNCTIONS; i++) {
        char *longer = i == PRINTED_FUNCTIONS ? must_format("%s and %" PRIu64 " more", list, count - i)
                                              : must_format("%s%s%s", i ? list : "", i ? ", " : "",
                                                            json_string_value(json_array_get(names, i)));
        free(list);
        list = longer;
    }
    if (list)
        print_paragraph(screen, STYLE_FAINT, "    behind  ", list);
    free(list);
}

static void print_blocker(const struct screen *screen, const json_t *blocker, size_t rank, size_t folder_size)
{
    const char *file = document_text_at(blocker, "file");
    char *label = must_format("%2zu. ", rank);
    char *headline =
        must_format("%s:%" PRIu64 " in %s hides %s: reached %s, never %s",
                    file + (strlen(file) > folder_size ? folder_size : 0), document_count_at(blocker, "line"),
                    document_text_at(blocker, "function"),
                    phrase_counted(document_count_at(blocker, "lines_behind"), "line", "lines").text,
                    phrase_counted(document_count_at(blocker, "reached"), "time", "times").text,
                    document_text_at(blocker, "never"));
    fputc('\n', screen->out);
    print_paragraph(screen, STYLE_BOLD, label, headline);
    if (*document_text_at(blocker, "source"))
        print_paragraph(screen, STYLE_FAINT, "    source  ", document_text_at(blocker, "source"));
    print_functions(screen, blocker);
    const char *path = document_text_at(blocker, "input.path"),
               *digest = document_text_at(blocker, "input.digest");
    print_paragraph(screen, STYLE_FAINT, "    input   ",
                    *path     ? path
                    : *digest ? digest
                              : "none got there again");
    free(headline);
    free(label);
}

void coverage_print(const json_t *report)
{
    struct screen screen = screen_of(stdout);
    size_t folder_size = common_folder_size(json_object_get(report, "files"));
    const json_t *blockers = json_object_get(report, "blockers");
    printf("replayed %" PRIu64 " of the campaign's %" PRIu64 " inputs\n\n",
           document_count_at(report, "inputs.replayed"), document_count_at(report, "inputs.in_campaign"));
    print_files(&screen, report, folder_size);
    printf("\n%s: branches that are reached but never taken, with unreached code behind them\n",
           phrase_counted(document_count_at(report, "blocker_count"), "blocker", "blockers").text);
    for (size_t i = 0; i < json_array_size(blockers); i++)
        print_blocker(&screen, json_array_get(blockers, i), i + 1, folder_size);
}
