/* corpus_folder: the corpus of an engine that is not AFL++. Such an engine imports by reading that folder
 * again. */
#pragma once

#include "common/err.h"
#include "proto/bytes.h"

/* `instance` is the path of OUT/NAME. */

/* Does nothing for an input that it has been given before. */
bool corpus_folder_put(const char *instance, struct bytes content, struct err *err);
/* Gives it every file under `source` that may have an edge of its own. */
bool corpus_folder_fill(const char *instance, const char *source, struct err *err);
bool corpus_folder_is_empty(const char *instance);

struct fault_count {
    unsigned saved;     /* crashes, leaks and timeouts */
    unsigned set_aside; /* files of the corpus that were among them */
};

/* Looks at what the engine has saved since this Unix time. Any of it that is in the corpus would end the next
 * start too, so it is moved to set-aside/. `max_length` is where the engine cuts inputs, or 0. */
struct fault_count corpus_folder_set_aside_faults(const char *instance, uint64_t since_ms, size_t max_length);
