/* files: whole-file and folder operations. Every error names the path. */
#pragma once

#include <sys/types.h>

#include "common/err.h"
#include "proto/bytes.h"

/* The caller frees *data, which has a NUL after it. err->code is EFBIG for a file over `max_size`. */
bool file_read(const char *path, size_t max_size, uint8_t **data, size_t *size, struct err *err);

enum durability { WRITE_CACHED, WRITE_SYNCED };
/* Writes a dot-file beside `path` and renames it, so that a reader sees all of the content or none. */
bool file_replace(const char *path, struct bytes content, mode_t mode, enum durability durability,
                  struct err *err);

/* Creates `path` and its missing parents. */
bool folder_create(const char *path, mode_t mode, struct err *err);
/* Removes `path` and everything under it, following no link. A missing one is no error. */
bool folder_remove(const char *path, struct err *err);

struct name_list {
    char **names;
    size_t count;
};
/* The names in a folder that do not begin with a dot, in byte order. */
bool folder_list(const char *path, struct name_list *list, struct err *err);
void name_list_free(struct name_list *list);
