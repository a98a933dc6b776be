/* scratch: a cmocka fixture that runs each test inside a new, empty folder. */
#pragma once

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/files.h"
#include "common/memory.h"
#include "tests/support/unit.h"

static inline int scratch_set_up(void **state)
{
    *state = must_format("/tmp/shiftwork-test-XXXXXX");
    return !mkdtemp(*state) || chdir(*state) != 0;
}

static inline int scratch_tear_down(void **state)
{
    struct err err;
    bool is_removed = chdir("/") == 0 && folder_remove(*state, &err);
    free(*state);
    return !is_removed;
}

#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, scratch_set_up, scratch_tear_down)

static inline void scratch_folder(const char *path)
{
    struct err err;
    assert_true(folder_create(path, 0700, &err));
}

/* Writes under the final name, as afl-fuzz does, making the folders above it. */
static inline void scratch_write(const char *path, const char *text)
{
    char *copy = must_format("%s", path);
    scratch_folder(dirname(copy));
    free(copy);
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}
