/* settings: how the user wants afl-fuzz run. */
#pragma once

#include "common/options.h"

enum { MAX_FUZZERS = 1024 };

enum mix_choice { MIX_AUTO, MIX_NONE };

/* As typed; NULL or zero when not given. */
struct fuzzer_settings {
    const char *seeds;
    uint64_t count;
    const char *afl_fuzz;
    struct option_list afl_args;
    struct option_list dictionaries;
    const char *mutator;
    uint64_t time_s;
    int mix; /* an enum mix_choice */
    const char *cmplog_build, *laf_build;
    const char *libfuzzer_build;
    double libfuzzer_share;
    struct option_list libfuzzer_args;
    struct option_list sanitizer_builds;
};

extern const struct option_spec fuzzer_options[];
