#include <stdio.h>
#include <stdlib.h>

#include "cli/help.h"
#include "deploy/manual/manual.h"

#define TABLE_HEAD "| Option | Meaning |\n| --- | --- |\n"

static void print_option(const struct option_spec *spec)
{
    char *flags = help_option_flags(spec), *text = help_option_text(spec);
    fputs("| `", stdout);
    manual_print_escaped(flags, "|");
    fputs("` | ", stdout);
    manual_print_escaped(text, "|*<\\");
    puts(" |");
    free(flags);
    free(text);
}

void manual_print_markdown(void)
{
    fputs("## Every command\n\n" TABLE_HEAD, stdout);
    manual_visit_specs(common_option_specs, print_option);
    for (const struct command *const *command = commands; *command; command++) {
        printf("\n## %s\n\n    shiftwork %s %s\n\n%s\n\n" TABLE_HEAD, (*command)->name, (*command)->name,
               (*command)->synopsis, (*command)->summary);
        manual_visit_options(*command, print_option);
    }
}
