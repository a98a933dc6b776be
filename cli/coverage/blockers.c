#include "cli/coverage/blockers.h"

#include <stdlib.h>

#include "cli/coverage/guards.h"
#include "common/memory.h"

struct ranking {
    const struct mapping *mapping;
    struct calls *calls;
    struct blocker *blockers;
    size_t count, capacity;
};

static position in_own_text(const struct mapped_function *function, uint32_t layer, struct stretch stretch)
{
    mapping_lift(function, layer, 0, &stretch);
    return stretch.start;
}

static struct blocker blocker_at(const struct mapped_function *function, const struct guarded *guarded)
{
    const struct code_branch *guard = guarded->guard;
    const struct code_region *around = guarded->around;
    position at = in_own_text(function, guard->layer, guard->stretch);
    /* A case's label lies in the code that it guards. */
    bool is_label = guards_is_case(function, guard) ||
                    at == in_own_text(function, guarded->unreached->layer, guarded->unreached->stretch);
    uint64_t reached = guard->when_true + guard->when_false;
    return (struct blocker){.file = function->layers->file,
                            .at = at,
                            .probe = is_label ? in_own_text(function, around->layer, around->stretch) : at,
                            .never_true = !guard->when_true,
                            .reached = reached ? reached : around->count,
                            .input = NO_INPUT};
}

/* Deals with all of the list that have the first one's guard. */
static void add_blocker(struct ranking *ranking, size_t index, struct guarded *list, size_t count)
{
    const struct mapped_function *function = &ranking->mapping->functions[index];
    const struct code_branch *guard = list->guard;
    struct blocker blocker = blocker_at(function, list);
    blocker.function = index;
    calls_begin(ranking->calls);
    for (struct guarded *item = list; item < list + count; item++) {
        if (item->guard != guard)
            continue;
        item->guard = NULL;
        blocker.lines += source_count_lines(&function->layers[item->unreached->layer].file->source,
                                            item->unreached->stretch);
        calls_follow(ranking->calls, function, item->unreached);
    }
    const struct reached_function *behind = calls_finish(ranking->calls, &blocker.function_count);
    for (size_t i = 0; i < blocker.function_count; i++) {
        blocker.lines += behind[i].lines;
        if (i < MAX_NAMED_FUNCTIONS)
            blocker.behind[i] = behind[i].index;
    }
    ranking->blockers =
        must_reserve(ranking->blockers, &ranking->capacity, ranking->count + 1, sizeof blocker);
    ranking->blockers[ranking->count] = blocker;
    ranking->count += blocker.lines > 0;
}

static int worst_first(const void *a, const void *b)
{
    const struct blocker *left = a, *right = b;
    if (left->lines != right->lines)
        return left->lines > right->lines ? -1 : 1;
    if (left->function != right->function)
        return left->function < right->function ? -1 : 1;
    return (left->at > right->at) - (left->at < right->at);
}

struct blocker *blockers_rank(const struct mapping *mapping, size_t *count)
{
    struct ranking ranking = {.mapping = mapping, .calls = calls_create(mapping)};
    for (size_t i = 0; i < mapping->function_count; i++) {
        size_t found = 0;
        struct guarded *list =
            mapping->functions[i].has_run ? guards_find(&mapping->functions[i], &found) : NULL;
        for (size_t j = 0; j < found; j++)
            if (list[j].guard)
                add_blocker(&ranking, i, list + j, found - j);
        free(list);
    }
    calls_destroy(ranking.calls);
    if (ranking.count)
        qsort(ranking.blockers, ranking.count, sizeof *ranking.blockers, worst_first);
    *count = ranking.count;
    return ranking.blockers;
}
