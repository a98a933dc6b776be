#include "cli/status/report.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "cli/crashes/group.h"
#include "cli/status/table.h"
#include "common/memory.h"
#include "common/phrase.h"
#include "coordinator/status/document.h"

enum { SHOWN_PER_REASON = 5 };

static struct phrase count_at(const json_t *status, const char *path)
{
    return phrase_count(document_count_at(status, path));
}

PRINTF_LIKE(3) static void print_line(const struct screen *screen, const char *label, const char *format, ...)
{
    char text[512], padded[16];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    snprintf(padded, sizeof padded, "%-10s", label);
    print_paragraph(screen, STYLE_BOLD, padded, text);
}

static void print_headline(const struct screen *screen, const json_t *status)
{
    const char *health = document_text_at(status, "health");
    bool is_ok = strcmp(health, "ok") == 0, is_stopped = strcmp(health, "stopped") == 0;
    fprintf(screen->out, "%shealth    %s%s%s", screen_style(screen, STYLE_BOLD),
            screen_style(screen, is_ok ? STYLE_GOOD : STYLE_BAD),
            is_ok        ? "ok"
            : is_stopped ? "stopped"
                         : "degraded",
            screen_style(screen, STYLE_PLAIN));
    if (!is_stopped)
        fprintf(screen->out, "  %s(up %s)%s", screen_style(screen, STYLE_FAINT),
                phrase_duration(document_count_at(status, "coordinator.uptime_ms")).text,
                screen_style(screen, STYLE_PLAIN));
    fputc('\n', screen->out);
}

/* Findings with one code come together, and share their advice. */
static void print_findings(const struct screen *screen, const json_t *findings, const char *style,
                           const char *mark)
{
    size_t index, place = 0;
    json_t *finding;
    json_array_foreach (findings, index, finding) {
        const char *code = document_text_at(finding, "code");
        char *text = must_format("%s [%s]", document_text_at(finding, "message"), code);
        if (place++ < SHOWN_PER_REASON)
            print_paragraph(screen, style, mark, text);
        free(text);
        if (strcmp(code, document_text_at(json_array_get(findings, index + 1), "code")) == 0)
            continue;
        uint64_t count = document_count_at(finding, "count");
        if (count > SHOWN_PER_REASON)
            print_line(screen, "", "and %s more like that", phrase_count(count - SHOWN_PER_REASON).text);
        print_paragraph(screen, STYLE_FAINT, "          fix: ", document_text_at(finding, "advice"));
        place = 0;
    }
}

static void print_coverage(const struct screen *screen, const json_t *status)
{
    uint64_t last_ms = document_count_at(status, "last_edge_ms"),
             now_ms = document_count_at(status, "time_ms");
    struct phrase edges = phrase_counted(document_count_at(status, "edges"), "edge", "edges");
    if (last_ms && last_ms <= now_ms)
        print_line(screen, "coverage", "%s over the whole fleet; the last new one %s ago", edges.text,
                   phrase_duration(now_ms - last_ms).text);
    else
        print_line(screen, "coverage", "%s over the whole fleet", edges.text);
}

/* Empty for a count of 0. */
static struct phrase aside_at(const json_t *status, const char *path, const char *what)
{
    struct phrase phrase = {""};
    if (document_count_at(status, path) > 0)
        snprintf(phrase.text, sizeof phrase.text, "; %.20s %s", count_at(status, path).text, what);
    return phrase;
}

static void print_credit(const struct screen *screen, const json_t *status)
{
    if (!document_at(status, "edges_by") || !document_count_at(status, "edges"))
        return;
    print_line(
        screen, "credit",
        "edges first reached by the seeds %s, our mutator %s, our analyzers %s, AFL++'s own stages %s%s%s. "
        "This is credit, not a controlled comparison.",
        count_at(status, "edges_by.seeds").text, count_at(status, "edges_by.mutator").text,
        count_at(status, "edges_by.analyzers").text, count_at(status, "edges_by.afl").text,
        aside_at(status, "edges_by.other_engines", "by other engines").text,
        aside_at(status, "edges_by.unknown", "not known").text);
}

static struct phrase cpu_hours_at(const json_t *outlook, const char *key, const char *event)
{
    struct phrase phrase;
    double hours = (double)document_count_at(outlook, key) / 3.6e6;
    if (json_is_integer(json_object_get(outlook, key)))
        snprintf(phrase.text, sizeof phrase.text, "%.*f CPU hours since the last new %s",
                 hours < 0.1 ? 3 : hours < 100, hours, event);
    else
        snprintf(phrase.text, sizeof phrase.text, "no %s yet", event);
    return phrase;
}

static void print_outlook(const struct screen *screen, const json_t *outlook)
{
    if (!outlook)
        return;
    print_line(screen, "outlook", "%s; %s", cpu_hours_at(outlook, "cpu_ms_since_edge", "edge").text,
               cpu_hours_at(outlook, "cpu_ms_since_bug", "bug").text);
    if (document_at(outlook, "next_day.edges"))
        print_line(screen, "", "another day may bring about %s%s",
                   phrase_counted(document_count_at(outlook, "next_day.edges"), "edge", "edges").text,
                   json_is_true(document_at(outlook, "next_day.too_early"))
                       ? ", but the campaign is too young to rely on that"
                       : "");
}

/* crashes.groups also counts those that were merged; but an older coordinator gives no states. */
static uint64_t count_groups(const json_t *status)
{
    if (!document_at(status, "crashes.open"))
        return document_count_at(status, "crashes.groups");
    return document_count_at(status, "crashes.regressed") + document_count_at(status, "crashes.open") +
           document_count_at(status, "crashes.known") + document_count_at(status, "crashes.fixed");
}

static void print_crashes(const struct screen *screen, const json_t *status)
{
    struct phrase hangs = phrase_counted(document_count_at(status, "crashes.hangs"), "hang", "hangs");
    if (document_count_at(status, "crashes.inputs") == 0)
        print_line(screen, "crashes", "none; %s", hangs.text);
    else
        print_line(screen, "crashes", "%s in %s (see `shiftwork crashes`); %s",
                   count_at(status, "crashes.inputs").text,
                   phrase_counted(count_groups(status), "group", "groups").text, hangs.text);
}

static void print_groups(const struct screen *screen, const json_t *status)
{
    char *states = group_states_phrase(json_object_get(status, "crashes"));
    if (*states)
        print_line(screen, "groups", "%s%s%s", states,
                   aside_at(status, "crashes.rechecking", "to replay on the new build").text,
                   aside_at(status, "crashes.minimizing", "to minimize").text);
    free(states);
}

static void print_sanitizer_builds(const struct screen *screen, const json_t *status)
{
    size_t index;
    json_t *build;
    json_array_foreach (json_object_get(status, "sanitizer_builds"), index, build) {
        char *sanitizers = group_sanitizers_phrase(build);
        print_line(screen, "sanitizer", "%.200s (%s): %s run in %s, %s left%s; %s",
                   document_text_at(build, "name"), sanitizers,
                   phrase_counted(document_count_at(build, "inputs_run"), "input", "inputs").text,
                   phrase_duration(document_count_at(build, "milliseconds")).text,
                   count_at(build, "inputs_left").text, aside_at(build, "inputs_skipped", "skipped").text,
                   phrase_counted(document_count_at(build, "crashes"), "crash", "crashes").text);
        free(sanitizers);
    }
}

static struct phrase sizing_phrase(const json_t *status)
{
    uint64_t slots = document_count_at(status, "backlog.slots"),
             advised = document_count_at(status, "backlog.slots_advised");
    const char *one = "analyzer slot", *many = "analyzer slots";
    struct phrase phrase = {""};
    if (advised > slots)
        snprintf(phrase.text, sizeof phrase.text, "; add %.40s",
                 phrase_counted(advised - slots, one, many).text);
    else if (advised < slots)
        snprintf(phrase.text, sizeof phrase.text, "; you can remove %.40s",
                 phrase_counted(slots - advised, one, many).text);
    else if (slots > 0)
        snprintf(phrase.text, sizeof phrase.text, "; %.40s enough",
                 phrase_counted(slots, "analyzer slot is", "analyzer slots are").text);
    return phrase;
}

static void print_backlog(const struct screen *screen, const json_t *status)
{
    if (document_count_at(status, "backlog.waiting") == 0)
        print_line(screen, "backlog", "empty%s", sizing_phrase(status).text);
    else
        print_line(
            screen, "backlog", "%s waiting, the oldest for %s%s", count_at(status, "backlog.waiting").text,
            phrase_duration(document_count_at(status, "backlog.age_ms")).text, sizing_phrase(status).text);
}

static struct phrase rate_at(const json_t *status, const char *path)
{
    struct phrase phrase = {"-"};
    double rate = json_number_value(document_at(status, path));
    if (json_is_number(document_at(status, path)))
        snprintf(phrase.text, sizeof phrase.text, "%.*f", rate < 1 ? 2 : rate < 100, rate);
    return phrase;
}

static void print_funnel(const struct screen *screen, const json_t *status)
{
    static const char *const paths[] = {"inputs.seen",           "inputs.unique", "inputs.analyzed",
                                        "inputs.with_relations", "inputs.used",   "mutator.finds"};
    struct table table = {.layout = "lrrrrrr"};
    table_add_headings(&table,
                       (const char *[]){"", "seen", "unique", "analyzed", "with relations", "used", "finds"});
    table_add(&table, STYLE_BOLD, "inputs  ");
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        table_add(&table, "", "%s", count_at(status, paths[i]).text);
    table_print(&table, screen);
}

static void print_figures(const struct screen *screen, const json_t *status)
{
    bool is_timed = !document_count_at(status, "fuzzers.running") ||
                    document_count_at(status, "fuzzers.executions_per_second");
    print_line(screen, "fuzzers", "%s running, %s%s, %s in all", count_at(status, "fuzzers.running").text,
               is_timed ? count_at(status, "fuzzers.executions_per_second").text : "",
               is_timed ? " executions/s" : "speed not known yet",
               count_at(status, "fuzzers.executions").text);
    print_coverage(screen, status);
    print_credit(screen, status);
    print_outlook(screen, json_object_get(status, "outlook"));
    print_crashes(screen, status);
    print_groups(screen, status);
    print_sanitizer_builds(screen, status);
    print_line(screen, "learned", "%s in %s",
               phrase_counted(document_count_at(status, "relations"), "field", "fields").text,
               phrase_counted(document_count_at(status, "inputs.with_relations"), "input", "inputs").text);
    print_line(screen, "finds", "per million executions: shiftwork %s, AFL++ %s",
               rate_at(status, "mutator.finds_per_million").text,
               rate_at(status, "fuzzers.own_finds_per_million").text);
    print_backlog(screen, status);
}

void report_print(const struct screen *screen, const json_t *status)
{
    print_headline(screen, status);
    print_findings(screen, json_object_get(status, "reasons"), STYLE_BAD, "problem   ");
    print_findings(screen, json_object_get(status, "notes"), STYLE_WARNING, "note      ");
    if (!json_object_get(status, "coordinator"))
        return; /* it did not answer, so the figures mean nothing */
    fputc('\n', screen->out);
    print_figures(screen, status);
    fputc('\n', screen->out);
    print_funnel(screen, status);
    report_print_fleet(screen, status);
}
