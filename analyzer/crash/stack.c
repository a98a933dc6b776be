#include "analyzer/crash/stack.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

enum { MIN_RECURSIONS = 3 };

/* Code that only passes on, or notices, a fault of the program's. */
static const char *const foreign_modules[] = {
    "",
    "libc.so*",
    "libc-*.so",
    "ld-*.so*",
    "libm.so*",
    "libpthread*",
    "libstdc++*",
    "libc++*",
    "libgcc_s*",
    "libunwind*",
    "lib?san.so*",
    "libubsan.so*",
    "libclang_rt*",
    "libstd-*.so",
    "libdislocator*",
    "?vdso*",
};
static const char *const runtime_symbols[] = {
    "*__sanitizer*", "*__[amlt]san*", "*__ubsan*", "*__interceptor*", "*Interceptor*", "__afl_*",
};
static const char *const library_symbols[] = {
    "malloc",
    "calloc",
    "realloc",
    "free",
    "cfree",
    "_Zn[wa]m*",
    "_Zd[la]Pv*",
    "mem[cms][poem]*",
    "str[cn][pcam][ymtp]*",
    "strlen",
    "bcmp",
    "abort",
    "raise",
    "gsignal",
    "*pthread_kill*",
    "__assert_*",
    "__stack_chk_fail*",
    "__fortify_fail",
    "__libc_message",
    "__*_chk",
    "__chk_fail",
    "__mem*",
    "__str*",
    "__clang_call_terminate",
    "_ZSt9terminatev",
    "rust_panic*",
    "rust_begin_unwind",
    "__rust*",
    "_ZN3std*",
    "_ZN4core*",
    "_ZN5alloc*",
    "_ZN11panic_abort*",
};
static const char *const library_sources[] = {
    "*/include/c++/*", "*/bits/*",        "/rustc/*",         "/usr/src/rustc*",
    "library/*",       "*/compiler-rt/*", "*/libsanitizer/*",
};

static bool matches_any(const char *text, const char *const *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], text, 0) == 0)
            return true;
    return false;
}
#define MATCHES(text, patterns) matches_any(text, patterns, COUNT_OF(patterns))

static bool is_own(const struct stack *stack, size_t index)
{
    const struct frame *frame = &stack->frames[index];
    if (MATCHES(frame->module, foreign_modules) || MATCHES(frame->symbol, runtime_symbols))
        return false;
    if (frame->source[0])
        return !MATCHES(frame->source, library_sources);
    /* A sanitizer's helpers have ordinary names, but only it calls them. */
    bool is_helper = index + 1 < stack->count && MATCHES(frame[1].symbol, runtime_symbols);
    return !is_helper && !MATCHES(frame->symbol, library_symbols);
}

static const char *name_of(const struct frame *frame)
{
    return frame->function[0] ? frame->function : frame->symbol;
}

/* What lies beyond is the driver, which differs between builds. */
static bool is_entry(const struct frame *frame)
{
    return !strcmp(name_of(frame), "LLVMFuzzerTestOneInput") || !strcmp(name_of(frame), "main");
}

struct frame *stack_push(struct stack *stack)
{
    if (stack->count == MAX_FRAMES)
        return NULL;
    stack->frames[stack->count] = (struct frame){0};
    return &stack->frames[stack->count++];
}

char *frame_describe(const struct frame *frame)
{
    const char *slash = strrchr(frame->source, '/');
    /* A line is the better place: the compiler may have made several copies of it. */
    char *where = frame->line        ? must_format("%s:%u", slash ? slash + 1 : frame->source, frame->line)
                  : frame->module[0] ? must_format("%s+0x%" PRIx64, frame->module, frame->address)
                                     : must_format("no module");
    if (!name_of(frame)[0])
        return where;
    char *described = must_format("%s (%s)", name_of(frame), where);
    free(where);
    return described;
}

/* Without symbols only the very same call counts. */
static bool same_function(const struct frame *a, const struct frame *b)
{
    return name_of(a)[0] ? !strcmp(name_of(a), name_of(b)) : a->address == b->address;
}

static bool sorts_before(const struct frame *a, const struct frame *b)
{
    int order = strcmp(name_of(a), name_of(b));
    return order ? order < 0 : a->address < b->address;
}

/* One function of the cycle, the same wherever in it the stack ran out. */
static char *recursion_of(const struct stack *stack)
{
    const struct frame *chosen = NULL;
    for (size_t i = 0; i < stack->count; i++) {
        unsigned times = 0;
        for (size_t j = 0; j < stack->count; j++)
            times += same_function(&stack->frames[i], &stack->frames[j]);
        if (times >= MIN_RECURSIONS && is_own(stack, i) &&
            (!chosen || sorts_before(&stack->frames[i], chosen)))
            chosen = &stack->frames[i];
    }
    if (!chosen)
        return NULL;
    return name_of(chosen)[0] ? must_format("%s", name_of(chosen)) : frame_describe(chosen);
}

static bool appears_before(const struct stack *stack, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (same_function(&stack->frames[i], &stack->frames[index]))
            return true;
    return false;
}

char *stack_place(const struct stack *stack, unsigned callers)
{
    char *place = stack->overflowed ? recursion_of(stack) : NULL;
    if (place)
        return place;
    for (size_t i = 0; i < stack->count; i++) {
        if (!is_own(stack, i) || (place && appears_before(stack, i)))
            continue;
        const struct frame *frame = &stack->frames[i];
        char *before = place;
        if (!before)
            place = frame_describe(frame);
        else if (name_of(frame)[0])
            place = must_format("%s < %s", before, name_of(frame));
        else
            place = must_format("%s < 0x%" PRIx64, before, frame->address);
        free(before);
        if (!callers-- || is_entry(frame))
            break;
    }
    return place;
}

char *stack_describe(const struct stack *stack)
{
    char *text = must_format("%s", "");
    for (size_t i = 0; i < stack->count; i++) {
        char *frame = frame_describe(&stack->frames[i]), *before = text;
        text = must_format("%s    #%zu %s\n", before, i, frame);
        free(frame);
        free(before);
    }
    return text;
}
