/* zip: the inputs in a zip file, such as a seed corpus of OSS-Fuzz. */
#pragma once

#include "common/err.h"
#include "proto/bytes.h"

struct zip;

/* Whether the path ends in ".zip", and is no folder. */
bool zip_is_named(const char *path);

/* Reads it through once, and refuses one that is damaged, holds a link or a path that leaves its folder, or
 * expands beyond reason. NULL on failure. */
struct zip *zip_open(const char *path, struct err *err);
void zip_close(struct zip *zip); /* accepts NULL */

struct zip_entry {
    const char *name; /* NULL after the last */
    struct bytes content;
    bool is_too_large; /* for AFL++; it then has no content */
};

/* The next file, borrowed until the next call. */
bool zip_next(struct zip *zip, struct zip_entry *entry, struct err *err);
