#include "cli/doctor/checklist.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"

enum { INDENT = 8, MAX_COLUMNS = 110 };

/* Goes on from column `indent`. Only a terminal gets folded lines: elsewhere a finding is one line to search.
 */
static void print_folded(const struct checklist *list, int indent, const char *raw)
{
    const struct screen *screen = &list->screen;
    size_t columns = !screen->is_terminal            ? SIZE_MAX
                     : screen->columns < MAX_COLUMNS ? screen->columns
                                                     : MAX_COLUMNS;
    char *text = text_printable_lines(bytes_of_text(raw));
    size_t used = (size_t)indent;
    for (const char *word = text; *word;) {
        size_t gap = strspn(word, " "), length = gap + strcspn(word + gap, " \n");
        if (*word == '\n' || (used + length >= columns && used > (size_t)indent)) {
            fprintf(screen->out, "\n%*s", indent, "");
            used = (size_t)indent;
            word += *word == '\n' ? 1 : gap;
            continue;
        }
        fprintf(screen->out, "%.*s", (int)length, word);
        used += length;
        word += length;
    }
    fputc('\n', screen->out);
    fflush(screen->out);
    free(text);
}

static void print_finding(struct checklist *list, enum grade grade, const char *message, const char *fix)
{
    static const struct {
        const char *label, *style;
    } grades[] = {
        [GRADE_OK] = {"ok", "\033[32m"},
        [GRADE_WARNING] = {"warn", "\033[33m"},
        [GRADE_FAILURE] = {"FAIL", "\033[1;31m"},
    };
    const struct screen *screen = &list->screen;
    if (*list->cancel)
        return; /* it would only be about the interruption */
    list->warnings += grade == GRADE_WARNING;
    list->failures += grade == GRADE_FAILURE;
    fprintf(screen->out, "  %s%-6s%s", screen_style(screen, grades[grade].style), grades[grade].label,
            screen_style(screen, STYLE_PLAIN));
    print_folded(list, INDENT, message);
    if (*fix) {
        fprintf(screen->out, "%*s%sfix:%s ", INDENT, "", screen_style(screen, STYLE_BOLD),
                screen_style(screen, STYLE_PLAIN));
        print_folded(list, INDENT + (int)strlen("fix: "), fix);
    }
}

void checklist_heading(struct checklist *list, const char *title)
{
    const struct screen *screen = &list->screen;
    fprintf(screen->out, "%s%s%s%s\n", list->has_begun ? "\n" : "", screen_style(screen, STYLE_BOLD), title,
            screen_style(screen, STYLE_PLAIN));
    list->has_begun = true;
}

#define FORMAT_INTO(text, format)                                                                            \
    do {                                                                                                     \
        va_list args;                                                                                        \
        va_start(args, format);                                                                              \
        vsnprintf(text, sizeof(text), format, args);                                                         \
        va_end(args);                                                                                        \
    } while (0)

void checklist_pass(struct checklist *list, const char *format, ...)
{
    char text[2048];
    FORMAT_INTO(text, format);
    print_finding(list, GRADE_OK, text, "");
}

void checklist_flag(struct checklist *list, enum grade grade, const char *fix, const char *format, ...)
{
    char text[2048];
    FORMAT_INTO(text, format);
    print_finding(list, grade, text, fix);
}

void checklist_flag_err(struct checklist *list, enum grade grade, const struct err *err)
{
    print_finding(list, grade, err->message, err->fix);
}

void checklist_say(struct checklist *list, const char *format, ...)
{
    char text[2048];
    FORMAT_INTO(text, format);
    fputs("  ", list->screen.out);
    print_folded(list, 2, text);
}

void checklist_command(struct checklist *list, const char *command)
{
    char *printable = text_printable(bytes_of_text(command));
    fprintf(list->screen.out, "      %s\n", printable);
    free(printable);
}
