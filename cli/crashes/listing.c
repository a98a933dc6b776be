#include "cli/crashes/listing.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "cli/status/table.h"
#include "common/clock.h"
#include "common/memory.h"
#include "common/phrase.h"
#include "common/text.h"
#include "coordinator/status/document.h"

static struct phrase moment_phrase(uint64_t unix_ms)
{
    struct tm local = {0};
    localtime_r(&(time_t){(time_t)(unix_ms / 1000)}, &local);
    struct phrase phrase = {""};
    size_t size = strftime(phrase.text, sizeof phrase.text, "%Y-%m-%d %H:%M:%S %Z", &local);
    uint64_t now_ms = clock_unix_ms();
    if (unix_ms <= now_ms)
        snprintf(phrase.text + size, sizeof phrase.text - size, ", %.20s ago",
                 phrase_duration(now_ms - unix_ms).text);
    return phrase;
}

/* Takes `text`. It is never broken, so that a path or a command can be copied. */
static void print_row(const struct screen *screen, const char *label, char *text)
{
    char *printable = text_printable(bytes_of_text(text));
    fprintf(screen->out, "  %s%-11s%s %s\n", screen_style(screen, STYLE_FAINT), label,
            screen_style(screen, STYLE_PLAIN), printable);
    free(printable);
    free(text);
}

static void print_group(const struct screen *screen, const json_t *group, bool with_report)
{
    char *title = text_printable(bytes_of_text(document_text_at(group, "title")));
    fprintf(screen->out, "\n%sgroup %" PRIu64 ": %s%s%s\n", screen_style(screen, STYLE_BOLD),
            document_count_at(group, "id"),
            screen_style(screen, document_count_at(group, "reproduced") ? STYLE_BAD : STYLE_WARNING), title,
            screen_style(screen, STYLE_PLAIN));
    free(title);
    print_row(screen, "count", must_format("%" PRIu64, document_count_at(group, "count")));
    print_row(screen, "first seen",
              must_format("%s", moment_phrase(document_count_at(group, "first_seen_ms")).text));
    print_row(screen, "last seen",
              must_format("%s", moment_phrase(document_count_at(group, "last_seen_ms")).text));
    print_row(screen, "reproduces",
              must_format("%" PRIu64 " of %" PRIu64 " runs (%s)", document_count_at(group, "reproduced"),
                          document_count_at(group, "runs"), document_text_at(group, "reliability")));
    const char *path = document_text_at(group, "smallest.path");
    print_row(screen, "smallest",
              must_format("%s, from %s: %s",
                          phrase_counted(document_count_at(group, "smallest.size"), "byte", "bytes").text,
                          document_text_at(group, "smallest.host"),
                          *path ? path : "to get the file, add --save DIR"));
    print_row(screen, "replay", must_format("%s", document_text_at(group, "command")));
    if (!with_report)
        return;
    char *report = text_printable_lines(bytes_of_text(document_text_at(group, "report")));
    fprintf(screen->out, "\n%s\n", report);
    free(report);
}

static void print_totals(const struct screen *screen, const json_t *crashes)
{
    uint64_t inputs = document_count_at(crashes, "inputs"), pending = document_count_at(crashes, "pending");
    uint64_t set_aside = document_count_at(crashes, "set_aside"), hangs = document_count_at(crashes, "hangs");
    if (inputs == 0)
        fputs("No crashes.\n", screen->out);
    else
        fprintf(screen->out, "%s in %s.\n", phrase_counted(inputs, "crash", "crashes").text,
                phrase_counted(document_count_at(crashes, "group_count"), "group", "groups").text);
    if (pending > 0)
        fprintf(screen->out, "%s for an analyzer to replay and group them.\n",
                phrase_counted(pending, "crash waits", "crashes wait").text);
    if (set_aside > 0)
        fprintf(screen->out, "%s could not be replayed; `shiftwork export` gives every crash.\n",
                phrase_counted(set_aside, "crash", "crashes").text);
    if (hangs > 0)
        fprintf(screen->out, "%s the target; hangs are kept, but not grouped.\n",
                phrase_counted(hangs, "input hangs", "inputs hang").text);
}

void listing_print(const struct screen *screen, const json_t *crashes, bool with_reports)
{
    size_t index;
    json_t *group;
    print_totals(screen, crashes);
    json_array_foreach (json_object_get(crashes, "groups"), index, group)
        print_group(screen, group, with_reports);
    if (!with_reports && json_array_size(json_object_get(crashes, "groups")) > 0)
        fputs("\nFor a group's stack or sanitizer report, add --group N.\n", screen->out);
}
