#include "cli/coverage/calls.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

enum { MAX_NAMESAKES = 4 }; /* a name that more share, such as "size", says nothing of which is meant */

/* A function, or a table. */
struct node {
    struct bytes name;
    const struct mapped_file *file;
    const struct mapped_function *function;
    struct bytes table;
    size_t *callees, callee_count, callee_capacity, lines;
    bool is_read;
    uint64_t round; /* in which it was last reached */
};

struct calls {
    const struct mapping *mapping;
    struct node *nodes; /* by name */
    size_t count, capacity;
    uint64_t round;
    size_t *queue, queued;
    struct reached_function *reached;
};

struct bytes calls_short_name(const char *name)
{
    struct bytes last = {0};
    int depth = 0;
    for (const char *at = name; *at;) {
        size_t size = 0;
        while (isalnum((unsigned char)at[size]) || at[size] == '_')
            size++;
        bool is_hash = size == sizeof "h0123456789abcdef" - 1 && *at == 'h' && !at[size]; /* of Rust's */
        if (size && depth == 0 && !is_hash)
            last = (struct bytes){(const uint8_t *)at, size};
        if (!size && *at == '(' && depth == 0 && at > name && !strchr(": ", at[-1]))
            break;
        depth += size ? 0 : (strchr("<([", *at) != NULL) - (strchr(">)]", *at) != NULL);
        at += size ? size : 1;
    }
    return last;
}

static int compare_names(struct bytes a, struct bytes b)
{
    return a.size != b.size ? (a.size < b.size ? -1 : 1) : a.size ? memcmp(a.data, b.data, a.size) : 0;
}

static int by_name(const void *a, const void *b)
{
    return compare_names(((const struct node *)a)->name, ((const struct node *)b)->name);
}

static void add_node(struct calls *calls, struct node node)
{
    calls->nodes = must_reserve(calls->nodes, &calls->capacity, calls->count + 1, sizeof node);
    calls->nodes[calls->count++] = node;
}

struct calls *calls_create(const struct mapping *mapping)
{
    struct calls *calls = must_alloc(1, sizeof *calls);
    calls->mapping = mapping;
    for (size_t i = 0; i < mapping->function_count; i++)
        add_node(calls, (struct node){.name = calls_short_name(mapping->names.items[i]),
                                      .file = mapping->functions[i].layers->file,
                                      .function = &mapping->functions[i]});
    for (const struct mapped_file *file = mapping->files; file < mapping->files + mapping->file_count;
         file++) {
        struct bytes code = {(uint8_t *)file->source.code, file->source.size};
        for (struct node table = {.file = file}; source_next_table(&code, &table.name, &table.table);)
            add_node(calls, table);
    }
    if (calls->count)
        qsort(calls->nodes, calls->count, sizeof *calls->nodes, by_name);
    calls->queue = must_alloc(calls->count + 1, sizeof *calls->queue);
    calls->reached = must_alloc(calls->count + 1, sizeof *calls->reached);
    return calls;
}

void calls_destroy(struct calls *calls)
{
    for (size_t i = 0; i < calls->count; i++)
        free(calls->nodes[i].callees);
    free(calls->nodes);
    free(calls->queue);
    free(calls->reached);
    free(calls);
}

static bool is_private(const struct node *node)
{
    const char *dot = strrchr(node->file->path, '.');
    return node->function && node->function->is_static && !(dot && dot[1] == 'h');
}

/* A definition in the caller's own file hides all others. */
static void resolve(const struct calls *calls, struct bytes name, struct node *caller)
{
    size_t first, end, own = 0, others = 0;
    LOWER_BOUND(first, calls->count, compare_names(calls->nodes[first].name, name) < 0);
    for (end = first; end < calls->count && bytes_equal(calls->nodes[end].name, name); end++) {
        own += calls->nodes[end].file == caller->file;
        others += !is_private(&calls->nodes[end]);
    }
    for (size_t i = first; i < end && (own ? own : others) <= MAX_NAMESAKES; i++) {
        const struct node *node = &calls->nodes[i];
        if ((own ? node->file != caller->file : is_private(node)) ||
            (node->function && node->function->has_run))
            continue;
        caller->callees =
            must_reserve(caller->callees, &caller->callee_capacity, caller->callee_count + 1, sizeof i);
        caller->callees[caller->callee_count++] = i;
    }
}

static void read_code(const struct calls *calls, struct bytes code, struct node *caller)
{
    for (struct mention mention; source_next_mention(&code, &mention);)
        if (mention.is_called || !mention.is_member)
            resolve(calls, mention.name, caller);
}

/* A macro's text is its layer's first region. */
static void read_region(const struct calls *calls, const struct mapped_function *function,
                        const struct code_region *region, struct node *caller)
{
    read_code(calls, source_code(&function->layers[region->layer].file->source, region->stretch), caller);
    for (const struct code_region *inner = region + 1; inner < function->regions + function->region_count;
         inner++) {
        struct stretch use = inner->stretch;
        if (inner->layer != inner[-1].layer && mapping_lift(function, inner->layer, region->layer, &use) &&
            stretch_contains(region->stretch, use))
            read_code(calls, source_code(&function->layers[inner->layer].file->source, inner->stretch),
                      caller);
    }
}

static void queue_callees(struct calls *calls, const struct node *caller)
{
    for (size_t i = 0; i < caller->callee_count; i++) {
        struct node *callee = &calls->nodes[caller->callees[i]];
        if (callee->round != calls->round)
            calls->queue[calls->queued++] = caller->callees[i];
        callee->round = calls->round;
    }
}

void calls_begin(struct calls *calls)
{
    calls->round++;
    calls->queued = 0;
}

void calls_follow(struct calls *calls, const struct mapped_function *function,
                  const struct code_region *region)
{
    struct node caller = {.file = function->layers->file};
    read_region(calls, function, region, &caller);
    queue_callees(calls, &caller);
    free(caller.callees);
}

static void read_node(const struct calls *calls, struct node *node)
{
    node->is_read = true;
    if (!node->function) {
        read_code(calls, node->table, node);
        return;
    }
    read_region(calls, node->function, node->function->regions, node);
    node->lines = source_count_lines(&node->file->source, node->function->regions->stretch);
}

const struct reached_function *calls_finish(struct calls *calls, size_t *count)
{
    *count = 0;
    for (size_t i = 0; i < calls->queued; i++) {
        struct node *node = &calls->nodes[calls->queue[i]];
        if (!node->is_read)
            read_node(calls, node);
        queue_callees(calls, node);
        if (node->function)
            calls->reached[(*count)++] =
                (struct reached_function){(size_t)(node->function - calls->mapping->functions), node->lines};
    }
    return calls->reached;
}
