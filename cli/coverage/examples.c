#include "cli/coverage/examples.h"

#include <stdlib.h>
#include <string.h>

#include "common/log.h"
#include "common/memory.h"
#include "coordinator/status/document.h"

struct search {
    struct replayer *replayer;
    const struct llvm *llvm;
    size_t done, count;
};

/* A segment is [line, column, count, ...], and holds until the next. */
static bool has_run(const json_t *exported, const struct blocker *blocker)
{
    const json_t *files = json_object_get(exported, "files"), *segments = NULL;
    for (size_t i = 0; i < json_array_size(files); i++)
        if (strcmp(document_text_at(json_array_get(files, i), "filename"), blocker->file->path) == 0)
            segments = json_object_get(json_array_get(files, i), "segments");
    bool has = false;
    for (size_t i = 0; i < json_array_size(segments); i++) {
        const json_t *segment = json_array_get(segments, i);
        if (position_of((uint64_t)json_integer_value(json_array_get(segment, 0)),
                        (uint64_t)json_integer_value(json_array_get(segment, 1))) > blocker->probe)
            break;
        has = json_integer_value(json_array_get(segment, 2)) > 0;
    }
    return has;
}

/* Moves the blockers that these inputs get to to the front, and counts them. */
static bool sort_out(const struct search *search, size_t first, size_t end, struct blocker **blockers,
                     size_t count, size_t *reached, struct err *err)
{
    bool has_profile;
    *reached = 0;
    if (!replayer_merge(search->replayer, first, end, &has_profile, err))
        return false;
    if (!has_profile)
        return true;
    struct words sources = {0};
    for (size_t i = 0; i < count; i++)
        if (!i || blockers[i]->file != blockers[i - 1]->file)
            words_add(&sources, must_format("%s", blockers[i]->file->path));
    json_t *exported = llvm_export(search->llvm, &sources, err);
    words_free(&sources);
    for (size_t i = 0; i < count; i++) {
        struct blocker *blocker = blockers[i];
        if (has_run(exported, blocker)) {
            blockers[i] = blockers[*reached];
            blockers[(*reached)++] = blocker;
        }
    }
    json_decref(exported);
    return exported != NULL;
}

/* `is_sure` unless the inputs are only what is left. It goes no deeper than a count has bits. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool narrow(struct search *search, size_t first, size_t end, struct blocker **blockers, size_t count,
                   bool is_sure, struct err *err)
{
    size_t reached = count;
    if (count == 0)
        return true;
    char *line = must_format("finding an input for each blocker: %zu of %zu", search->done, search->count);
    log_set_status_line(line);
    free(line);
    if (end - first > 1) {
        size_t middle = replayer_middle(search->replayer, first, end);
        return sort_out(search, first, middle, blockers, count, &reached, err) &&
               narrow(search, first, middle, blockers, reached, true, err) &&
               narrow(search, middle, end, blockers + reached, count - reached, false, err);
    }
    if (!is_sure && !sort_out(search, first, end, blockers, count, &reached, err))
        return false;
    for (size_t i = 0; i < reached; i++)
        blockers[i]->input = first;
    search->done += count;
    return true;
}

bool examples_find(struct replayer *replayer, const struct llvm *llvm, size_t input_count,
                   struct blocker *blockers, size_t count, struct err *err)
{
    struct blocker **list = must_alloc(count + 1, sizeof(struct blocker *));
    for (size_t i = 0; i < count; i++)
        list[i] = &blockers[i];
    bool ok = narrow(&(struct search){replayer, llvm, 0, count}, 0, input_count, list, count, false, err);
    free(list);
    return ok;
}
