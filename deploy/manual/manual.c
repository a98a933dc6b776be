#include "deploy/manual/manual.h"

#include <stdio.h>
#include <string.h>

void manual_visit_specs(const struct option_spec *specs, void (*visit)(const struct option_spec *))
{
    for (; specs->name; specs++)
        visit(specs);
}

void manual_visit_options(const struct command *command, void (*visit)(const struct option_spec *))
{
    for (const struct option_group *group = command->groups; group && group->specs; group++)
        manual_visit_specs(group->specs, visit);
}

void manual_print_escaped(const char *text, const char *special)
{
    for (; *text; text++)
        printf("%s%c", strchr(special, *text) ? "\\" : "", *text);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*print)(void);
    } forms[] = {{"man", manual_print_man_page},
                 {"bash", manual_print_completion},
                 {"markdown", manual_print_markdown}};
    for (size_t i = 0; argc == 2 && i < COUNT_OF(forms); i++)
        if (strcmp(argv[1], forms[i].name) == 0) {
            forms[i].print();
            return fflush(stdout) == 0 ? EXIT_DONE : EXIT_FAILED;
        }
    fputs("usage: shiftwork-manual man|bash|markdown\n", stderr);
    return EXIT_WRONG_CALL;
}
