/* source: the text of a source file of C, C++ or Rust, as far as the ranking of blockers needs it. */
#pragma once

#include "proto/bytes.h"

/* Lines and columns count from 1. Positions compare as numbers. */
typedef uint64_t position;

static inline position position_of(uint64_t line, uint64_t column)
{
    return line << 32 | (uint32_t)column;
}

static inline uint32_t position_line(position at)
{
    return (uint32_t)(at >> 32);
}

struct stretch {
    position start, end; /* the end is not part of it */
};

static inline bool stretch_contains(struct stretch outer, struct stretch inner)
{
    return outer.start <= inner.start && inner.end <= outer.end;
}

/* All zeros is a file that could not be read. */
struct source {
    char *text;
    char *code; /* the same, with spaces for comments and for what is quoted */
    size_t size, line_count;
    size_t *line_starts;
};

struct source source_of(struct bytes text); /* copies it */
void source_free(struct source *source);

/* These are borrowed, and empty where the file has no such place. */
struct bytes source_code(const struct source *source, struct stretch stretch);
struct bytes source_line(const struct source *source, uint32_t line); /* without its indentation */
/* How many lines of the stretch have code; all of them, if the file could not be read. */
size_t source_count_lines(const struct source *source, struct stretch stretch);

struct mention {
    struct bytes name;
    bool is_called, is_member;
};

/* Takes the next identifier off the front of `*code`. False if there is none. */
bool source_next_mention(struct bytes *code, struct mention *mention);
/* The same for the next `name ... = { ... }`, such as a table of functions. */
bool source_next_table(struct bytes *code, struct bytes *name, struct bytes *body);
