/* afl_flags: reads afl-fuzz's flags as its getopt() does, so that "-DG40" holds a -G and "-T -Q" no -Q.
 * It allocates nothing and keeps no global state, so the mutator can use it inside afl-fuzz. */
#pragma once

#include <stdbool.h>

/* Starts as {.words = the first word after the program's name}. The list may be NULL, or ends with NULL. */
struct afl_flags {
    char *const *words;  /* those not yet read; after the last flag, "--" or the target or the list's end */
    const char *letters; /* what is left of a word such as "-DZ" */
    char letter;         /* of the flag just read */
    const char *value;   /* its value, borrowed from the words; "" if it has none */
    bool has_value;      /* tells an empty one from none */
};

/* Moves to the next flag. False when there is none. */
bool afl_flags_next(struct afl_flags *flags);
/* The value of the last -LETTER: "" if it has none, and NULL if the flag is not there. */
const char *afl_flag_value(char *const *words, char letter);
/* The value of -c, where "0" is the target itself. NULL if there is none, or it is "-". */
const char *afl_cmplog_build(char *const *words);
