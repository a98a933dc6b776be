/* stack: where a crash happened, and which part of that tells one bug from another. No I/O. */
#pragma once

#include "common/err.h"
#include "proto/bytes.h"

enum { MAX_FRAMES = 96 };

/* Empty text means unknown. A function that was inlined has a frame of its own. */
struct frame {
    char module[96];  /* the file's name, without its folder */
    uint64_t address; /* as in that file, so the same in every process */
    char symbol[160]; /* from the symbol table, and so perhaps mangled */
    char function[160];
    char source[256];
    unsigned line;
};

/* About 64 KiB. */
struct stack {
    struct frame frames[MAX_FRAMES]; /* innermost first */
    size_t count;
    bool overflowed; /* the crash was the stack running out */
};

/* A zeroed frame at its end, or NULL if it is full. */
struct frame *stack_push(struct stack *stack);

/* The caller frees each of these. */

/* The innermost frame of the program's own code, and after it up to `callers` other functions that led there.
 * The C library and the runtimes are passed over. For an overflow it is the recursion, since the place where
 * the stack ends is chance. NULL if no frame is the program's. */
char *stack_place(const struct stack *stack, unsigned callers);
/* "parse_chunk (png.c:120)", or as much of that as is known. */
char *frame_describe(const struct frame *frame);
/* A numbered line per frame. */
char *stack_describe(const struct stack *stack);
