/* instance: what the mutator knows of the fuzzer that loaded it. */
#pragma once

#include <limits.h>

#include "worker/local/note.h"

enum { MAX_DICTIONARIES = 4 }; /* as many -x as afl-fuzz takes */

struct instance {
    char name[NOTE_NAME_BYTES];  /* of its folder in OUT */
    char local_folder[PATH_MAX]; /* OUT/.shiftwork */
    size_t min_size, max_size;   /* of an input: -g and -G */
    char dictionaries[MAX_DICTIONARIES][PATH_MAX];
    size_t dictionary_count;
    bool fixed_seed;         /* -s, with which afl-fuzz lets no timing affect its choices */
    bool is_isolated;        /* AFL_NO_SYNC: it must be given no bytes of any other fuzzer's inputs */
    bool builtin_frameshift; /* it is on, and overwrites our mutants */
};

/* Sets the first two from the path of the instance's folder. False if that has no name, or is too long. */
bool instance_name_folders(struct instance *instance, const char *folder);
