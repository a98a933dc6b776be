/* settings: the options of `run`, most of which it hands on to the parts that it starts. */
#pragma once

#include "analyzer/search_options.h"
#include "cli/fuzzing.h"
#include "coordinator/coordinator.h"

struct run_settings {
    struct fuzzing_settings fuzzing;
    const char *analyzers; /* text, since 0 and "not given" differ */
    bool allows_other_program, fails_on_crash, ignores_harness_files;
    uint64_t finish_time_s, plateau_s;

    struct http_settings http;
    const char *on_crash, *known;
    struct option_list listen;
    struct coordinator_policy policy;

    const char *build_id;
    struct search_settings search;
};

extern const struct option_group run_groups[];

bool run_count_analyzers(const struct run_settings *settings, unsigned cores, unsigned *count,
                         struct err *err);
void run_forward_to_coordinator(const struct run_settings *settings, struct words *arguments);
void run_forward_to_analyzer(const struct run_settings *settings, struct words *arguments);
