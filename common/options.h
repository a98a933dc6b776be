/* options: one table per command drives its flags, SHIFTWORK_<FLAG> variables, --config keys and --help.
 * The flag wins, then the variable, then the file, then the default. */
#pragma once

#include "common/err.h"
#include "proto/bytes.h"

/* The type of the member that receives the value. */
enum option_type {
    OPTION_SWITCH, /* bool */
    OPTION_TEXT,   /* const char *; NULL when not given */
    OPTION_LIST,   /* struct option_list; may be repeated */
    OPTION_NUMBER, /* uint64_t, from min to max */
    OPTION_SHARE,  /* double, from 0 to 1 */
    OPTION_CHOICE, /* an enum: the index into choices */
};

struct option_list {
    const char **items;
    size_t count;
};

struct option_spec {
    const char *name; /* without dashes; NULL ends a table */
    char letter;      /* or 0 */
    enum option_type type;
    size_t offset;        /* of the member, in its group's struct */
    const char *argument; /* for --help: "DIR" */
    const char *help;
    const char *fallback;       /* the default, as the user would type it; NULL leaves zero */
    uint64_t min, max;          /* max 0: no limit */
    const char *const *choices; /* ends with NULL */
    bool required;
};

/* A table that several commands can share, and where its struct lies in a command's settings. */
struct option_group {
    const struct option_spec *specs; /* NULL ends a list of groups */
    size_t offset;
};

/* What is left of the command line after the flags. */
struct arguments {
    struct option_list operands;
    char **target; /* the words after "--", ending with NULL; NULL when there are none */
};
