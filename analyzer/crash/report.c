#include "analyzer/crash/report.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

enum { MAX_SHOWN_FRAMES = 32 }; /* of each stack: an overflow has hundreds */

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return *line ? line + 1 : line;
}

static const char *find_in_line(const char *line, const char *text)
{
    return memmem(line, strcspn(line, "\n"), text, strlen(text));
}

static void set_kind(struct crash_report *report, const char *text, const char *enders)
{
    snprintf(report->kind, sizeof report->kind, "%.*s", (int)strcspn(text, enders), text);
}

/* The last that begins a report: an earlier one was survived, or came from the input. */
static const char *find_headline(const char *output)
{
    const char *found = NULL;
    for (const char *line = output; *line; line = next_line(line))
        if (find_in_line(line, ": runtime error: ") ||
            (find_in_line(line, "Sanitizer: ") &&
             (find_in_line(line, "ERROR: ") || find_in_line(line, "WARNING: "))))
            found = line;
    return found;
}

static void read_kind(const char *headline, struct crash_report *report)
{
    const char *summary = strstr(headline, "SUMMARY: ");
    const char *kind = find_in_line(summary ? summary : headline, "Sanitizer: ");
    kind = kind ? kind + strlen("Sanitizer: ") : "undefined-behavior";
    set_kind(report, isdigit((unsigned char)*kind) ? "memory-leak" : kind, " :\n");
}

/* Takes a line like "    #3 0x55d0c0  (/path/to/target+0x1c0) (BuildId: ...)". */
static bool push_frame(const char *line, struct symbols *symbols, struct stack *stack)
{
    line += strspn(line, " ");
    if (line[0] != '#' || !isdigit((unsigned char)line[1]))
        return false;
    const char *open = find_in_line(line, " ("), *plus = NULL;
    for (const char *at = open; at && (at = find_in_line(at + 1, "+0x"));)
        plus = at;
    if (!plus) {
        stack_push(stack);
        return true;
    }
    char *path = must_copy(open + 2, (size_t)(plus - open - 2));
    symbols_push(symbols, path, strtoull(plus + 1, NULL, 16), stack);
    free(path);
    return true;
}

static void print_stack(struct stack *stack, FILE *out)
{
    bool cut = stack->count > MAX_SHOWN_FRAMES;
    stack->count = cut ? MAX_SHOWN_FRAMES : stack->count;
    char *text = stack_describe(stack);
    fprintf(out, "%s%s", text, cut ? "    ...\n" : "");
    free(text);
    stack->count = 0;
}

/* The first stack is the crash; later ones tell where memory was allocated or freed. */
static void copy_naming_frames(const char *line, struct symbols *symbols, struct stack *first, FILE *out)
{
    struct stack *current = must_alloc(1, sizeof *current);
    for (bool more = true; more; line = next_line(line)) {
        more = *line != '\0' && strncmp(line, "Shadow bytes", strlen("Shadow bytes")) != 0;
        if (push_frame(line, symbols, current))
            continue;
        if (!first->count)
            *first = *current;
        print_stack(current, out);
        if (more)
            fprintf(out, "%.*s\n", (int)strcspn(line, "\n"), line);
    }
    free(current);
}

bool report_read_sanitizer(const char *output, struct symbols *symbols, struct stack *stack,
                           struct crash_report *report)
{
    const char *headline = find_headline(output);
    size_t size;
    FILE *out = headline ? open_memstream(&report->text, &size) : NULL;
    if (!out)
        return false;
    stack->count = 0;
    copy_naming_frames(headline, symbols, stack, out);
    fclose(out);
    read_kind(headline, report);
    stack->overflowed = !strcmp(report->kind, "stack-overflow");
    return true;
}

/* Takes a line like '  File "parser.py", line 12, in decode'. The innermost comes last. */
static void push_python_frame(const char *line, struct stack *stack)
{
    const char *file = find_in_line(line, "  File \""), *number = find_in_line(line, "\", line ");
    const char *function = number ? find_in_line(number, ", in ") : NULL;
    if (file != line || !function || number < (file += strlen("  File \"")))
        return;
    stack->count -= stack->count == MAX_FRAMES;
    memmove(stack->frames + 1, stack->frames, stack->count++ * sizeof *stack->frames);
    struct frame *frame = &stack->frames[0];
    *frame =
        (struct frame){.module = "python", .line = (unsigned)strtoul(number + strlen("\", line "), NULL, 10)};
    function += strlen(", in ");
    snprintf(frame->source, sizeof frame->source, "%.*s", (int)(number - file), file);
    snprintf(frame->function, sizeof frame->function, "%.*s", (int)strcspn(function, "\n"), function);
}

bool report_read_traceback(const char *output, struct stack *stack, struct crash_report *report)
{
    const char *headline = NULL, *line;
    for (line = output; *line; line = next_line(line))
        if (find_in_line(line, "Traceback (most recent call last):") == line)
            headline = line;
    if (!headline)
        return false;
    stack->count = 0;
    for (line = next_line(headline); *line == ' '; line = next_line(line))
        push_python_frame(line, stack);
    set_kind(report, *line ? line : "exception", ":\n");
    stack->overflowed = !strcmp(report->kind, "RecursionError");
    report->text = must_format("%s", headline);
    return true;
}
