#include "worker/depot.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/files.h"
#include "common/log.h"
#include "common/memory.h"
#include "worker/census/afl_files.h"
#include "worker/local/layout.h"

static bool take_lock(struct depot *depot, const char *out, struct err *err)
{
    char *path = must_format("%s/worker.lock", depot->folder);
    depot->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    bool is_taken = depot->lock >= 0 && flock(depot->lock, LOCK_EX | LOCK_NB) == 0;
    if (!is_taken && errno == EWOULDBLOCK) {
        err_record(err, 0, "the output folder %s is in use by another shiftwork", out);
        err_add_fix(err, "stop that one, or name another folder with -o");
        err->code = EWOULDBLOCK;
    } else if (!is_taken) {
        err_record(err, errno, "lock %s", path);
    }
    free(path);
    return is_taken;
}

static bool is_disk_full(const char *folder)
{
    enum { NEXT_TO_NOTHING_BYTES = 1 << 20 };
    struct statvfs disk;
    return statvfs(folder, &disk) == 0 && (uint64_t)disk.f_bavail * disk.f_frsize < NEXT_TO_NOTHING_BYTES;
}

bool depot_open(struct depot *depot, const char *out, struct err *err)
{
    *depot = (struct depot){.folder = must_format("%s/" LOCAL_FOLDER, out),
                            .seeds = must_format("%s/" LOCAL_FOLDER "/seeds", out),
                            .lock = -1};
    if (afl_file_written_ms(out, "queue") && afl_file_written_ms(out, "fuzzer_setup")) {
        err_record(err, 0, "%s is one AFL++ instance's own folder", out);
        return err_fix(err, "name the folder above it, which afl-fuzz was given with -o");
    }
    if (!folder_create(depot->folder, 0700, err))
        return err_fix(err, "name a folder that this user can write to with -o");
    if (!take_lock(depot, out, err))
        return false;
    depot->sync = sync_folder_open(out, SYNC_DEFAULT_LIMITS);
    depot->writer = local_writer_open(depot->folder, LOCAL_DEFAULT_RESULT_BYTES, err);
    if (depot->writer || !is_disk_full(out))
        return depot->writer != NULL;
    *err = (struct err){0}; /* the crashes on a full disk must still get out; publishing tries again */
    return true;
}

void depot_close(struct depot *depot)
{
    depot_flush(depot);
    local_writer_close(depot->writer);
    sync_folder_close(depot->sync);
    if (depot->lock >= 0)
        close(depot->lock);
    free(depot->seeds);
    free(depot->folder);
}

static bool can_write(struct depot *depot)
{
    if (!depot->writer && !depot->has_failed) {
        if (folder_create(depot->folder, 0700, &depot->failure))
            depot->writer = local_writer_open(depot->folder, LOCAL_DEFAULT_RESULT_BYTES, &depot->failure);
        depot->has_failed = !depot->writer;
    }
    return !depot->has_failed;
}

void depot_put_relations(struct depot *depot, const struct relations_message *relations)
{
    depot->has_news |= relations->relations.size > 0;
    if (can_write(depot) && !relations->sample)
        depot->has_failed =
            !local_writer_put_result(depot->writer, &relations->input, relations->relations, &depot->failure);
    if (can_write(depot))
        depot->has_failed =
            !local_writer_put_donor(depot->writer, relations->content, relations->relations, &depot->failure);
}

void depot_put_find(struct depot *depot, struct bytes content)
{
    depot->has_news = true;
    if (can_write(depot))
        depot->has_failed = !local_writer_put_find(depot->writer, content, &depot->failure);
}

static bool prove_space(struct depot *depot)
{
    enum { PROOF_BYTES = 256 << 10 };
    char *path = must_format("%s/space", depot->folder);
    uint8_t *zeros = must_alloc(PROOF_BYTES, 1);
    bool has_space =
        file_replace(path, (struct bytes){zeros, PROOF_BYTES}, 0600, WRITE_CACHED, &depot->failure);
    unlink(path);
    free(zeros);
    free(path);
    return has_space;
}

bool depot_publish(struct depot *depot, struct err *err)
{
    bool can_wait = !depot->has_news && !depot->must_prove_space;
    depot->has_news = false;
    bool is_published = can_write(depot) &&
                        (can_wait || local_writer_commit(depot->writer, &depot->failure)) &&
                        (!depot->must_prove_space || prove_space(depot));
    depot->must_prove_space = !is_published;
    if (!is_published)
        *err = depot->failure;
    depot->has_failed = false;
    return is_published;
}

static bool put_seed(const struct depot *depot, struct bytes content, struct err *err)
{
    struct digest digest = digest_of(content);
    char *path = must_format("%s/%.16s", depot->seeds, digest_hex(&digest).text);
    bool is_written =
        folder_create(depot->seeds, 0700, err) && file_replace(path, content, 0600, WRITE_CACHED, err);
    free(path);
    return is_written;
}

bool depot_put_shared(struct depot *depot, struct bytes content, bool is_seed, struct err *err)
{
    bool is_written = is_seed ? put_seed(depot, content, err) : sync_folder_put(depot->sync, content, err);
    depot->must_prove_space |= !is_written;
    return is_written;
}

void depot_flush(struct depot *depot)
{
    if (depot->writer && !depot->has_failed) /* the next batch reports a failure */
        depot->has_failed = !local_writer_commit(depot->writer, &depot->failure);
}

bool depot_mend(struct depot *depot)
{
    if (depot->writer && !local_writer_is_sound(depot->writer)) {
        log_warning("%s/" LOCAL_DATABASE " was removed or damaged: making it anew", depot->folder);
        local_writer_close(depot->writer);
        depot->writer = NULL;
        depot->was_remade = true;
    }
    struct err ignored; /* the next batch reports it */
    if (!depot->was_remade || !depot_publish(depot, &ignored))
        return false;
    depot->was_remade = false;
    return true;
}

void depot_clear_seeds(const struct depot *depot)
{
    struct err err;
    if (!folder_remove(depot->seeds, &err))
        log_err(LOG_LEVEL_WARNING, &err);
}
