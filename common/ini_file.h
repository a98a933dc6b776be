/* ini_file: reads config and key files. Line endings, a byte-order mark, UTF-16, indentation, trailing
 * spaces, quotes round a value, and the letter case of keys and sections make no difference. */
#pragma once

#include "common/err.h"
#include "proto/bytes.h"

struct ini_entry {
    char *section; /* "" before the first heading */
    char *key;     /* both in lower case, with '-' for '_' and ' ' */
    char *value;
    unsigned line;
};

struct ini_file {
    struct ini_entry *entries; /* in the file's order */
    size_t count;
};

/* Errors begin with "PATH:LINE: " and never quote the file, which may hold a secret. On failure *file is
 * empty. */
bool ini_file_read(const char *path, struct ini_file *file, struct err *err);
/* The same for content in memory; `path` is for messages only. */
bool ini_file_parse(const char *path, struct bytes content, struct ini_file *file, struct err *err);
/* Wipes the values too. */
void ini_file_free(struct ini_file *file);
