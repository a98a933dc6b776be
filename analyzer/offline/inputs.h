/* inputs: the files that a list of files and folders stands for, in the order to analyze them. */
#pragma once

#include "common/err.h"
#include "proto/bytes.h"

#define NO_PARENT SIZE_MAX

struct input_file {
    char *path;
    size_t parent; /* by AFL++'s naming: an earlier index, or NO_PARENT */
    bool named;    /* given by itself, and not found in a folder */
};

/* All zeros is an empty list. */
struct input_list {
    struct input_file *files;
    size_t count, capacity;
};

/* Adds a file, or those under a folder: in name order, but parents first. Of an AFL++ instance, only the
 * queue. */
bool inputs_add(struct input_list *list, const char *path, struct err *err);
void inputs_free(struct input_list *list);
/* The caller frees *data. The error for a file over MAX_INPUT_BYTES says so. */
bool input_read(const char *path, uint8_t **data, size_t *size, struct err *err);
