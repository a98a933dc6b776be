/* settled: reads a file that another process may still be writing, only once that process has finished. */
#pragma once

#include <sys/stat.h>

#include "common/err.h"
#include "proto/bytes.h"

enum settled {
    SETTLED_READ,
    SETTLED_NOTHING,   /* gone, empty or not a regular file */
    SETTLED_BUSY,      /* still being written: try later */
    SETTLED_OVERSIZED, /* over MAX_INPUT_BYTES; *status is set */
    SETTLED_FAILED,    /* *err is set */
};

/* `buffer` has room for MAX_INPUT_BYTES. After SETTLED_READ it holds status->st_size bytes. */
enum settled settled_read(const char *path, uint8_t *buffer, struct stat *status, struct err *err);
