#include "cli/commands.h"

/* One machine. */
extern const struct command analyze_command;

/* A fleet. */
extern const struct command analyzer_command;

/* Looking at a campaign. */

const struct command *const commands[] = {
    /* One machine. */
    &analyze_command,

    /* A fleet. */
    &analyzer_command,

    /* Looking at a campaign. */

    NULL,
};
