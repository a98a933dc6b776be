/* commands: the table of subcommands. */
#pragma once

#include "cli/command.h"

/* In the order that help shows them; ends with NULL. */
extern const struct command *const commands[];
