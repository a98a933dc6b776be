/* help: the --help screens, made from the command table. */
#pragma once

#include "cli/command.h"

void help_print_overview(void);
void help_print_command(const struct command *command);

/* "-o, --output DIR". The caller frees it. */
char *help_option_flags(const struct option_spec *spec);
/* The option's help, with its choices and default. The caller frees it. */
char *help_option_text(const struct option_spec *spec);
