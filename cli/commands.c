#include "cli/commands.h"

/* One machine. */

/* A fleet. */

/* Looking at a campaign. */

const struct command *const commands[] = {
    /* One machine. */

    /* A fleet. */

    /* Looking at a campaign. */

    NULL,
};
