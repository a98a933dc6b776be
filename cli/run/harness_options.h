/* harness_options: what an .options file of OSS-Fuzz says about a harness. */
#pragma once

#include "common/ini_file.h"
#include "common/words.h"

/* It owns everything in it. Zero and NULL mean "not given". */
struct harness_options {
    uint64_t max_length, timeout_s;
    char *dictionary;        /* relative to the file */
    struct words sanitizers; /* "ASAN_OPTIONS=a=1:b=2" */
    struct words unused;     /* the keys that mean nothing to AFL++ */
};

/* `path` is for messages. Call harness_options_free() whatever the result. */
bool harness_options_read(struct harness_options *options, const char *path, const struct ini_file *file,
                          struct err *err);
void harness_options_free(struct harness_options *options);
