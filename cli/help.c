#include "cli/help.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "common/memory.h"
#include "common/option_value.h"

enum { SCREEN_COLUMNS = 80, COMMAND_COLUMNS = 15, FLAG_COLUMNS = 30 };

/* Continues a line that has reached `column`. */
static void print_wrapped(int column, int indent, const char *text)
{
    for (bool first = true; *text; first = false) {
        int word = (int)strcspn(text, " ");
        if (!first && column + 1 + word > SCREEN_COLUMNS)
            column = printf("\n%*s", indent, "") - 1;
        else if (!first)
            column += printf(" ");
        column += printf("%.*s", word, text);
        text += word + strspn(text + word, " ");
    }
    putchar('\n');
}

static void print_row(const char *label, int indent, const char *text)
{
    int column = printf("  %s", label);
    if (column + 2 > indent)
        column = printf("\n") - 1;
    printf("%*s", indent - column, "");
    print_wrapped(indent, indent, text);
}

char *help_option_flags(const struct option_spec *spec)
{
    const char letter[] = {'-', spec->letter, ',', ' ', '\0'};
    return must_format("%s--%s%s%s", spec->letter ? letter : "", spec->name, spec->argument ? " " : "",
                       spec->argument ? spec->argument : "");
}

char *help_option_text(const struct option_spec *spec)
{
    char *choices = spec->choices ? option_value_choices(spec) : NULL;
    char *fallback = spec->fallback ? must_format(" (default: %s)", spec->fallback) : NULL;
    char *text = must_format("%s%s%s%s%s%s", spec->help, choices ? ": " : "", choices ? choices : "",
                             fallback ? fallback : "", spec->type == OPTION_LIST ? " (repeatable)" : "",
                             spec->required ? " (required)" : "");
    free(choices);
    free(fallback);
    return text;
}

static void print_options(const struct option_spec *specs)
{
    for (; specs->name; specs++) {
        char *flags = help_option_flags(specs), *text = help_option_text(specs);
        char *label = must_format("%s%s", specs->letter ? "" : "    ", flags);
        print_row(label, FLAG_COLUMNS, text);
        free(flags);
        free(text);
        free(label);
    }
}

void help_print_overview(void)
{
    puts("usage: shiftwork COMMAND [OPTION...]\n\n"
         "Runs AFL++ campaigns, learns the length, offset and checksum fields of their\n"
         "inputs, and keeps those fields right while it mutates them.\n\n"
         "commands:");
    for (const struct command *const *command = commands; *command; command++)
        print_row((*command)->name, COMMAND_COLUMNS, (*command)->summary);
    puts("\nTo start:  shiftwork run -i SEEDS -o OUT -- ./target\n"
         "For more:  shiftwork COMMAND --help");
}

void help_print_command(const struct command *command)
{
    int indent = printf("usage: shiftwork %s ", command->name);
    print_wrapped(indent, indent, command->synopsis);
    putchar('\n');
    print_wrapped(0, 0, command->summary);
    puts("\noptions:");
    for (const struct option_group *group = command->groups; group && group->specs; group++)
        print_options(group->specs);
    print_options(common_option_specs);
    puts("\nAn option --some-name can also be the variable SHIFTWORK_SOME_NAME, or the line\n"
         "\"some-name = VALUE\" in the config file. The flag wins, then the variable.");
}
