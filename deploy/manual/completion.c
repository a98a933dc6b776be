#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "deploy/manual/manual.h"

/* With no reply, bash offers file names: right for operands, targets and most values. */
static const char script[] =
    "_shiftwork() {\n"
    "  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} offered=\n"
    "  if [[ $previous == = ]]; then previous=${COMP_WORDS[COMP_CWORD - 2]}; fi\n"
    "  if [[ $word == = ]]; then word=; fi\n"
    "  if [[ $COMP_CWORD == 1 ]]; then\n"
    "    offered=$(_shiftwork_words commands)\n"
    "  elif [[ \" ${COMP_WORDS[*]:0:COMP_CWORD} \" == *' -- '* ]]; then\n"
    "    offered=\n"
    "  elif [[ $word == -* ]]; then\n"
    "    offered=$(_shiftwork_words \"flags ${COMP_WORDS[1]}\")\n"
    "  else\n"
    "    offered=$(_shiftwork_words \"after $previous\")\n"
    "  fi\n"
    "  mapfile -t COMPREPLY < <(compgen -W \"$offered\" -- \"$word\" | sort -u)\n"
    "}\n"
    "complete -o default -F _shiftwork shiftwork\n";

static void print_flag(const struct option_spec *spec)
{
    printf(" --%s", spec->name);
}

static void print_choices(const struct option_spec *spec)
{
    if (!spec->choices)
        return;
    printf("  [[ $1 != 'after --%s' ]] || echo", spec->name);
    for (const char *const *choice = spec->choices; *choice; choice++)
        printf(" %s", *choice);
    putchar('\n');
}

/* The lower-case words of a synopsis, such as "add" and "list" in "add NAME | list --state DIR". */
static void print_verbs(const struct command *command)
{
    printf("  [[ $1 != 'after %s' ]] || echo", command->name);
    for (const char *word = command->synopsis; *word; word += strspn(word, " |()[]")) {
        int size = (int)strcspn(word, " |()[]");
        if (islower((unsigned char)*word))
            printf(" %.*s", size, word);
        word += size;
    }
    putchar('\n');
}

void manual_print_completion(void)
{
    fputs("# bash completion for shiftwork\n\n_shiftwork_words() {\n  [[ $1 != commands ]] || echo --help "
          "--version",
          stdout);
    for (const struct command *const *command = commands; *command; command++)
        printf(" %s", (*command)->name);
    putchar('\n');
    manual_visit_specs(common_option_specs, print_choices);
    for (const struct command *const *command = commands; *command; command++) {
        printf("  [[ $1 != 'flags %s' ]] || echo", (*command)->name);
        manual_visit_options(*command, print_flag);
        manual_visit_specs(common_option_specs, print_flag);
        putchar('\n');
        manual_visit_options(*command, print_choices);
        if ((*command)->operands != NOT_TAKEN)
            print_verbs(*command);
    }
    printf("}\n\n%s", script);
}
