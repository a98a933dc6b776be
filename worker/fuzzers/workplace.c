#include "worker/fuzzers/workplace.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "common/memory.h"
#include "worker/census/afl_files.h"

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

void workplace_clear_stale_lock(const char *out)
{
    uint64_t written_ms = afl_file_written_ms(out, AFFINITY_LOCK);
    if (written_ms == 0 || written_ms + STALE_LOCK_MS > clock_unix_ms())
        return;
    char *path = must_format("%s/" AFFINITY_LOCK, out);
    unlink(path);
    free(path);
}
