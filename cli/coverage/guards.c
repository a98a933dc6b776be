#include "cli/coverage/guards.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

#define FOR_EACH_REGION(region, function)                                                                    \
    for (const struct code_region *(region) = (function)->regions;                                           \
         (region) < (function)->regions + (function)->region_count; (region)++)

static const struct source *source_of_layer(const struct mapped_function *function, uint32_t layer)
{
    return &function->layers[layer].file->source;
}

static bool begins_with(const struct mapped_function *function, uint32_t layer, struct stretch stretch,
                        const char *word)
{
    struct bytes code = source_code(source_of_layer(function, layer), stretch);
    const uint8_t *start = code.data;
    struct mention first;
    return source_next_mention(&code, &first) && first.name.data == start &&
           bytes_equal(first.name, bytes_of_text(word));
}

bool guards_is_case(const struct mapped_function *function, const struct code_branch *branch)
{
    return begins_with(function, branch->layer, branch->stretch, "case") ||
           begins_with(function, branch->layer, branch->stretch, "default");
}

/* What follows a `break` or a `goto` has a count of 0, though a label in it may have run. */
static bool is_unreached(const struct mapped_function *function, const struct code_region *region)
{
    if (region->count)
        return false;
    FOR_EACH_REGION (other, function) {
        struct stretch there = other->stretch;
        if (other->count && mapping_lift(function, other->layer, region->layer, &there) &&
            stretch_contains(region->stretch, there))
            return false;
    }
    return true;
}

static bool is_outermost(const struct mapped_function *function, const bool *unreached,
                         const struct code_region *region)
{
    FOR_EACH_REGION (other, function) {
        struct stretch there = region->stretch;
        if (other == region || !unreached[other - function->regions] ||
            !mapping_lift(function, region->layer, other->layer, &there) ||
            !stretch_contains(other->stretch, there))
            continue;
        if (other < region || !stretch_contains(there, other->stretch))
            return false;
    }
    return true;
}

static const struct code_region *innermost_run(const struct mapped_function *function, uint32_t layer,
                                               struct stretch stretch)
{
    const struct code_region *best = NULL;
    FOR_EACH_REGION (region, function)
        if (region->count && region->layer == layer && stretch_contains(region->stretch, stretch) &&
            (!best || stretch_contains(best->stretch, region->stretch)))
            best = region;
    return best;
}

/* Conditions have regions too. */
static bool holds_statements(const struct mapped_function *function, const struct code_region *region)
{
    struct stretch with_next = {region->stretch.start, region->stretch.end + 1};
    struct bytes code = source_code(source_of_layer(function, region->layer), with_next);
    return code.size && memchr(code.data, ';', code.size);
}

/* Whether the branch is inside a block that ends before the unreached code, and so has no say in it. An `else
 * if` that every run came to is no such block. */
static bool is_in_earlier_block(const struct mapped_function *function, const struct code_region *around,
                                struct stretch branch, struct stretch unreached)
{
    FOR_EACH_REGION (region, function)
        if (region->layer == around->layer && stretch_contains(region->stretch, branch) &&
            region->stretch.end <= unreached.start && !stretch_contains(branch, region->stretch) &&
            holds_statements(function, region) &&
            !(region->count == around->count && begins_with(function, region->layer, region->stretch, "if")))
            return true;
    return false;
}

/* The code's own label, or else the last branch before it that has gone only one way. */
static const struct code_branch *guard_in_layer(const struct mapped_function *function,
                                                const struct code_region *around, struct stretch unreached)
{
    const struct code_branch *best = NULL;
    position best_start = 0;
    for (const struct code_branch *branch = function->branches;
         branch < function->branches + function->branch_count; branch++) {
        struct stretch there = branch->stretch;
        if (!mapping_lift(function, branch->layer, around->layer, &there))
            continue;
        bool is_one_way = !branch->when_true != !branch->when_false,
             is_case = guards_is_case(function, branch);
        if (there.start == unreached.start && !branch->when_true && (is_one_way || is_case))
            return branch;
        if (is_one_way && !is_case && there.start >= around->stretch.start && there.end <= unreached.start &&
            there.start >= best_start && !is_in_earlier_block(function, around, there, unreached)) {
            best = branch;
            best_start = there.start;
        }
    }
    return best;
}

static bool find_guard(const struct mapped_function *function, struct guarded *found)
{
    struct stretch stretch = found->unreached->stretch;
    for (uint32_t layer = found->unreached->layer;; layer = function->layers[layer].outer) {
        found->around = innermost_run(function, layer, stretch);
        found->guard = found->around ? guard_in_layer(function, found->around, stretch) : NULL;
        if (found->guard || layer == 0)
            return found->guard != NULL;
        stretch = function->layers[layer].use;
    }
}

struct guarded *guards_find(const struct mapped_function *function, size_t *count)
{
    bool *unreached = must_alloc(function->region_count, sizeof *unreached);
    struct guarded *found = must_alloc(function->region_count, sizeof *found);
    *count = 0;
    FOR_EACH_REGION (region, function)
        unreached[region - function->regions] = is_unreached(function, region);
    FOR_EACH_REGION (region, function) {
        if (!unreached[region - function->regions] || !is_outermost(function, unreached, region))
            continue;
        found[*count].unreached = region;
        *count += find_guard(function, &found[*count]);
    }
    free(unreached);
    return found;
}
