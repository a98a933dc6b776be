/* phrase: numbers as people read them. The results are values, so several can go into one printf(). */
#pragma once

#include <stdint.h>

struct phrase {
    char text[64];
};

struct phrase phrase_count(uint64_t count); /* "987", "12.3k", "4.56M" */
struct phrase phrase_counted(uint64_t count, const char *one,
                             const char *many); /* "1 input", "12.3k inputs" */
struct phrase phrase_bytes(uint64_t bytes);     /* "987 B", "12.3 MiB" */
struct phrase phrase_duration(uint64_t ms);     /* "45s", "3m 05s", "2d 07h" */
