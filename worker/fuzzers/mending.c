#include "worker/fuzzers/mending.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/files.h"
#include "common/log.h"
#include "common/memory.h"
#include "proto/digest.h"
#include "worker/census/afl_files.h"
#include "worker/fuzzers/workplace.h"

enum {
    MAX_ENTRY_BYTES = 128 << 20, /* past the limit of any build of afl-fuzz */
    MAX_STATS_BYTES = 1 << 20,
    SHA1_NAME_LENGTH = 40,
};

/* Renames `from` to `to`, or, if that is taken, to `to`-2, `to`-3 and so on. */
static bool move_to_free_name(const char *from, const char *to, struct err *err)
{
    char *name = must_format("%s", to);
    struct stat status;
    for (unsigned number = 2; lstat(name, &status) == 0; number++) {
        free(name);
        name = must_format("%s-%u", to, number);
    }
    bool is_moved = rename(from, name) == 0 || err_errno(err, errno, "move %s", from);
    free(name);
    return is_moved;
}

/* A folder that is not there has no names. */
static bool list_if_there(const char *path, struct name_list *list, struct err *err)
{
    struct err cause;
    if (folder_list(path, list, &cause) || cause.code == ENOENT)
        return true;
    *err = cause;
    return false;
}

/* --- A resume that was cut short. --- */

static bool digest_entry(const char *path, struct digest *digest)
{
    uint8_t *data;
    size_t size;
    struct err ignored; /* an entry that cannot be compared is kept */
    if (!file_read(path, MAX_ENTRY_BYTES, &data, &size, &ignored))
        return false;
    *digest = digest_of((struct bytes){data, size});
    free(data);
    return true;
}

static int compare_digests(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct digest));
}

/* Sorted. The caller frees them. */
static struct digest *digest_entries(const char *folder, const struct name_list *list)
{
    struct digest *digests = must_alloc(list->count + 1, sizeof *digests);
    for (size_t i = 0; i < list->count; i++) {
        char *path = must_format("%s/%s", folder, list->names[i]);
        digest_entry(path, &digests[i]);
        free(path);
    }
    qsort(digests, list->count, sizeof *digests, compare_digests);
    return digests;
}

/* By content, since a resume renames the entries. */
static bool move_missing_entries(const char *queue, const char *resume, struct err *err)
{
    struct name_list kept = {0}, offered = {0};
    bool ok = list_if_there(resume, &kept, err) && list_if_there(queue, &offered, err);
    struct digest *digests = digest_entries(resume, &kept), digest;
    for (size_t i = 0; ok && i < offered.count; i++) {
        char *from = must_format("%s/%s", queue, offered.names[i]);
        char *to = must_format("%s/%s", resume, offered.names[i]);
        if (digest_entry(from, &digest) &&
            bsearch(&digest, digests, kept.count, sizeof digest, compare_digests))
            unlink(from);
        else
            ok = move_to_free_name(from, to, err);
        free(to);
        free(from);
    }
    free(digests);
    name_list_free(&offered);
    name_list_free(&kept);
    return ok;
}

/* A resume renames queue/ to _resume/, fills a new queue/ from it, and then empties it. Finding both,
 * afl-fuzz deletes queue/, even if _resume/ is the partial one. This makes one queue/ of the two. */
static bool join_queues(const char *folder, struct err *err)
{
    char *queue = must_format("%s/queue", folder), *resume = must_format("%s/_resume", folder);
    bool ok =
        access(resume, F_OK) != 0 || (move_missing_entries(queue, resume, err) && folder_remove(queue, err) &&
                                      move_to_free_name(resume, queue, err));
    free(resume);
    free(queue);
    return ok;
}

/* --- Other things that stop a resume, or that it would delete. --- */

static bool is_entry_name(const char *name)
{
    return strncmp(name, "id:", strlen("id:")) == 0 ||
           (strlen(name) == SHA1_NAME_LENGTH && strspn(name, "0123456789abcdef") == SHA1_NAME_LENGTH);
}

/* afl-fuzz reads any file in queue/, but then gives up at one that it would not have named so. */
static bool rename_added_entries(const char *folder, struct err *err)
{
    char *queue = must_format("%s/queue", folder);
    struct name_list list = {0};
    bool ok = list_if_there(queue, &list, err);
    for (size_t i = 0; ok && i < list.count; i++) {
        if (is_entry_name(list.names[i]))
            continue;
        char *from = must_format("%s/%s", queue, list.names[i]);
        char *to = must_format("%s/id:%06zu,orig:%.100s", queue, list.count + i, list.names[i]);
        ok = move_to_free_name(from, to, err);
        free(to);
        free(from);
    }
    name_list_free(&list);
    free(queue);
    return ok;
}

/* afl-fuzz would add the date too, but it deletes the files if that name is taken, as after two resumes in
 * one second or a clock that was set back, and also when it starts from seeds. */
static bool date_findings(const char *folder, const char *name, struct err *err)
{
    char date[32], *path = must_format("%s/%s", folder, name);
    time_t now = time(NULL);
    strftime(date, sizeof date, "%Y-%m-%d-%H:%M:%S", localtime_r(&now, &(struct tm){0}));
    char *dated = must_format("%s.%s", path, date);
    struct name_list list = {0};
    bool ok = list_if_there(path, &list, err) && (list.count == 0 || move_to_free_name(path, dated, err));
    name_list_free(&list);
    free(dated);
    free(path);
    return ok;
}

static bool are_stats_damaged(const char *path)
{
    uint8_t *data;
    size_t size;
    struct err unread;
    if (!file_read(path, MAX_STATS_BYTES, &data, &size, &unread))
        return unread.code == EFBIG;
    bool is_whole = afl_stats_are_whole((struct bytes){data, size});
    free(data);
    return !is_whole;
}

/* afl-fuzz refuses to resume with damaged statistics. The file must stay, as the sign that there is work.
 * With no queue left it must go, or afl-fuzz may refuse to start from seeds. */
static bool mend_stats(const char *folder, struct err *err)
{
    char *path = must_format("%s/fuzzer_stats", folder);
    bool ok = true;
    if (!workplace_has_work(folder)) {
        if (unlink(path) == 0)
            log_warning("the queue in %s is gone: its fuzzer starts again from seeds", folder);
    } else if (are_stats_damaged(path)) {
        log_warning("%s is damaged: the fuzzer keeps its queue, and counts from zero", path);
        ok = file_replace(path, bytes_of_text(AFL_BLANK_STATS), 0600, WRITE_SYNCED, err);
    }
    free(path);
    return ok;
}

bool mending_prepare(const char *folder, struct err *err)
{
    int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0)
        return errno == ENOENT || err_errno(err, errno, "open %s", folder);
    bool ok = flock(lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; /* the lock that afl-fuzz takes */
    if (!ok) {
        err_set(err, "%s is in use by another afl-fuzz", folder);
        err_add_fix(err, "stop that one, or name another folder with -o");
        err->code = EWOULDBLOCK;
    }
    ok = ok && join_queues(folder, err) && rename_added_entries(folder, err) &&
         date_findings(folder, "crashes", err) && date_findings(folder, "hangs", err) &&
         mend_stats(folder, err);
    close(lock);
    return ok;
}

void mending_drop_caches(const char *folder)
{
    static const char *const caches[] = {"fastresume.bin", "queue/.state", "_resume/.state"};
    for (size_t i = 0; i < COUNT_OF(caches) && !afl_folder_is_in_use(folder); i++) {
        char *path = must_format("%s/%s", folder, caches[i]);
        struct err ignored; /* the next start says what is still wrong */
        folder_remove(path, &ignored);
        free(path);
    }
}

/* afl-fuzz goes on with the timeout in its statistics, unless that is next to nothing. */
static bool forget_timeout(const char *folder, struct err *err)
{
    char *path = must_format("%s/fuzzer_stats", folder), *text = NULL;
    size_t size;
    struct err missing;
    bool is_read = file_read(path, MAX_STATS_BYTES, (uint8_t **)&text, &size, &missing);
    char *line = is_read ? strstr(text, "\nexec_timeout ") : NULL;
    char *digits = line ? line + 1 + strcspn(line + 1, "0123456789\n") : NULL;
    if (digits)
        memset(digits, '0', strspn(digits, "0123456789"));
    bool ok = !digits || file_replace(path, bytes_of_text(text), 0600, WRITE_SYNCED, err);
    if (is_read)
        free(text);
    free(path);
    return ok;
}

bool mending_follow_build(const char *folder, const char *record, const struct digest *build, struct err *err)
{
    struct digest_text hex = digest_hex(build);
    char *last;
    size_t size;
    struct err unknown;
    if (file_read(record, MAX_STATS_BYTES, (uint8_t **)&last, &size, &unknown)) {
        bool is_same = strcmp(last, hex.text) == 0;
        free(last);
        if (is_same)
            return true;
    }
    char *cache = must_format("%s/fastresume.bin", folder);
    unlink(cache); /* with it, nothing would be timed again */
    free(cache);
    return forget_timeout(folder, err) &&
           file_replace(record, bytes_of_text(hex.text), 0600, WRITE_CACHED, err);
}
