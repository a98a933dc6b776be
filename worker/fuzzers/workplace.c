#include "worker/fuzzers/workplace.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/watch/names.h"
#include "worker/census/afl_files.h"
#include "worker/local/layout.h"

#define DAMAGED_FOLDER LOCAL_FOLDER "/damaged"
#define AFFINITY_LOCK ".affinity_lock"

enum { STALE_LOCK_MS = 5000 }; /* it is held for one look through /proc */

/* Whether `folder`/`name` has a file whose name lacks `mark`, which may be NULL. */
static bool has_file_without(const char *folder, const char *name, const char *mark)
{
    char *path = must_format("%s/%s", folder, name);
    struct name_list list;
    struct err ignored;
    bool has_file = false;
    if (folder_list(path, &list, &ignored)) {
        for (size_t i = 0; i < list.count && !has_file; i++)
            has_file = !mark || !strstr(list.names[i], mark);
        name_list_free(&list);
    }
    free(path);
    return has_file;
}

bool workplace_has_work(const char *folder)
{
    /* Statistics are first written when the seeds have passed; _resume/ is the queue, if a resume was cut. */
    return afl_file_written_ms(folder, "fuzzer_stats") != 0 || has_file_without(folder, "_resume", NULL) ||
           has_file_without(folder, "queue", ",orig:") || has_file_without(folder, "hangs", NULL) ||
           has_file_without(folder, "crashes", ",orig:");
}

bool workplace_out_has_inputs(const char *out)
{
    struct name_list list;
    struct err ignored;
    if (!folder_list(out, &list, &ignored))
        return false;
    bool has_inputs = false;
    for (size_t i = 0; i < list.count && !has_inputs; i++) {
        char *folder = must_format("%s/%s", out, list.names[i]);
        has_inputs = name_may_be_instance(list.names[i]) && has_file_without(folder, "queue", NULL);
        free(folder);
    }
    name_list_free(&list);
    return has_inputs;
}

static bool is_damaged(const char *folder)
{
    char stats[16384];
    afl_file_read_end(folder, "fuzzer_stats", stats, sizeof stats);
    return afl_file_written_ms(folder, "fuzzer_stats") != 0 && !strstr(stats, "run_time") &&
           !afl_folder_is_in_use(folder);
}

/* The links lead to where `folder` is about to go. */
static bool link_findings(const char *folder, const char *stand_in, const char *new_name, struct err *err)
{
    struct name_list list;
    if (!folder_list(folder, &list, err))
        return false;
    bool is_linked = true;
    for (size_t i = 0; is_linked && i < list.count; i++) {
        enum folder_kind kind;
        if (!name_is_input_folder(list.names[i], &kind) || kind == FOLDER_QUEUE)
            continue;
        char *target = must_format("../" DAMAGED_FOLDER "/%s/%s", new_name, list.names[i]);
        char *link = must_format("%s/%s.%s", stand_in, list.names[i], new_name);
        is_linked = symlink(target, link) == 0 || err_errno(err, errno, "create %s", link);
        free(link);
        free(target);
    }
    name_list_free(&list);
    return is_linked;
}

static char *set_aside(const char *out, const char *name, const char *folder)
{
    char *new_name = must_format("%s.%llu", name, (unsigned long long)clock_unix_ms());
    char *moved = must_format("%s/" DAMAGED_FOLDER "/%s", out, new_name);
    char *stand_in = must_format("%s.damaged", folder), *empty_queue = must_format("%s/queue", stand_in);
    char *queue = NULL;
    struct err err;
    if (folder_create(moved, 0700, &err) && folder_create(empty_queue, 0700, &err) &&
        link_findings(folder, stand_in, new_name, &err) &&
        (rename(folder, moved) == 0 || err_errno(&err, errno, "move %s", folder))) {
        log_warning("afl-fuzz cannot resume %s, whose fuzzer_stats is damaged: it is now %s, and a new "
                    "fuzzer starts from its queue",
                    folder, moved);
        queue = must_format("%s/%s", moved, has_file_without(moved, "_resume", NULL) ? "_resume" : "queue");
    } else {
        log_err(LOG_LEVEL_WARNING, &err);
    }
    free(empty_queue);
    free(stand_in);
    free(moved);
    free(new_name);
    return queue;
}

char *workplace_set_aside_if_damaged(const char *out, const char *name)
{
    char *folder = must_format("%s/%s", out, name);
    char *queue = is_damaged(folder) ? set_aside(out, name, folder) : NULL;
    free(folder);
    return queue;
}

void workplace_clear_stale_lock(const char *out)
{
    uint64_t written_ms = afl_file_written_ms(out, AFFINITY_LOCK);
    if (written_ms == 0 || written_ms + STALE_LOCK_MS > clock_unix_ms())
        return;
    char *path = must_format("%s/" AFFINITY_LOCK, out);
    unlink(path);
    free(path);
}
