/* manual: what is generated from the command table at build time. Each function prints one file. */
#pragma once

#include "cli/commands.h"

void manual_print_man_page(void);
void manual_print_completion(void);
/* The part of docs/commands.md from its first command on. */
void manual_print_markdown(void);

void manual_visit_specs(const struct option_spec *specs, void (*visit)(const struct option_spec *));
/* Leaves out the options that every command takes. */
void manual_visit_options(const struct command *command, void (*visit)(const struct option_spec *));
/* Puts a backslash before each character that is in `special`. */
void manual_print_escaped(const char *text, const char *special);
