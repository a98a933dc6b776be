/* settings: how the user wants afl-fuzz run. */
#pragma once

#include "common/options.h"
#include "common/words.h"

enum { MAX_FUZZERS = 1024 };

/* As typed; NULL or zero when not given. */
struct fuzzer_settings {
    const char *seeds;
    uint64_t count;
    const char *afl_fuzz;
    const char *afl_args;
    struct option_list dictionaries;
    const char *mutator;
    uint64_t time_s;
};

extern const struct option_spec fuzzer_options[];

/* Splits --afl-args as a shell would, but runs no command. It refuses the flags that are ours to set. */
bool fuzzer_split_arguments(const char *afl_args, struct words *words, struct err *err);
/* The value of the last -LETTER among afl-fuzz's arguments, borrowed from them; or NULL. */
const char *fuzzer_flag_value(const struct words *words, char letter);
/* How many words the flag at `index` takes up if it is -LETTER with a value; otherwise 0. */
size_t fuzzer_flag_words(const struct words *words, size_t index, char letter);
