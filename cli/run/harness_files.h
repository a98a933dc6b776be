/* harness_files: the dictionary, the seeds and the options that OSS-Fuzz's builds leave beside a harness. */
#pragma once

#include "cli/fuzzing.h"

/* Owns what the settings are made to point to. All zeros at first. */
struct harness_files {
    char *seeds, *dictionary, *timeout;
    struct words afl_args;
};

/* Fills in what the settings leave open, sets the sanitizers' variables in our environment, and logs what it
 * took. Call harness_files_free() whatever the result. */
bool harness_files_take(struct harness_files *files, const char *harness, struct fuzzing_settings *settings,
                        struct err *err);
void harness_files_free(struct harness_files *files);
