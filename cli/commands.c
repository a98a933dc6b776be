#include "cli/commands.h"

/* One machine. */
extern const struct command analyze_command;

/* A fleet. */

/* Looking at a campaign. */

const struct command *const commands[] = {
    /* One machine. */
    &analyze_command,

    /* A fleet. */

    /* Looking at a campaign. */

    NULL,
};
