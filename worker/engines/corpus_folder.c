#include "worker/engines/corpus_folder.h"

#include <errno.h>
#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/watch/names.h"
#include "proto/digest.h"
#include "worker/census/afl_files.h"

#define SET_ASIDE_FOLDER_NAME "set-aside"

static char *import_path(const char *instance, const char *folder, struct bytes content)
{
    struct digest digest = digest_of(content);
    return must_format("%s/%s/" IMPORT_PREFIX "%.20s", instance, folder, digest_hex(&digest).text);
}

bool corpus_folder_put(const char *instance, struct bytes content, struct err *err)
{
    char *path = import_path(instance, CORPUS_FOLDER_NAME, content);
    char *set_aside = import_path(instance, SET_ASIDE_FOLDER_NAME, content);
    bool ok = access(path, F_OK) == 0 || access(set_aside, F_OK) == 0 ||
              file_replace(path, content, 0600, WRITE_CACHED, err);
    free(set_aside);
    free(path);
    return ok;
}

bool corpus_folder_fill(const char *instance, const char *source, struct err *err)
{
    FTS *walk = fts_open((char *[]){(char *)source, NULL}, FTS_LOGICAL, NULL);
    bool ok = walk || err_errno(err, errno, "read %s", source);
    for (FTSENT *entry; ok && (entry = fts_read(walk));) {
        uint8_t *data;
        size_t size;
        if (entry->fts_level > 0 && entry->fts_name[0] == '.') {
            fts_set(walk, entry, FTS_SKIP);
        } else if (entry->fts_info == FTS_F && name_may_have_new_edge(entry->fts_name) &&
                   file_read(entry->fts_path, MAX_INPUT_BYTES, &data, &size, &(struct err){0})) {
            ok = !size || corpus_folder_put(instance, (struct bytes){data, size}, err);
            free(data);
        }
    }
    if (walk)
        fts_close(walk);
    return ok;
}

/* The caller frees both the list and the folder's path. */
static char *list_folder(const char *instance, const char *name, struct name_list *list)
{
    char *folder = must_format("%s/%s", instance, name);
    if (!folder_list(folder, list, &(struct err){0}))
        *list = (struct name_list){0};
    return folder;
}

bool corpus_folder_is_empty(const char *instance)
{
    struct name_list list;
    free(list_folder(instance, CORPUS_FOLDER_NAME, &list));
    size_t count = list.count;
    name_list_free(&list);
    return count == 0;
}

/* Under the name that an import would have, so that it is not given again. */
static bool set_aside_if_it_is(const char *instance, const char *path, struct bytes fault, bool was_cut)
{
    struct stat file;
    uint8_t *data;
    size_t size;
    struct err err;
    if (stat(path, &file) != 0 ||
        (was_cut ? (size_t)file.st_size < fault.size : (size_t)file.st_size != fault.size) ||
        !file_read(path, MAX_INPUT_BYTES, &data, &size, &err))
        return false;
    char *folder = must_format("%s/" SET_ASIDE_FOLDER_NAME, instance);
    char *place = import_path(instance, SET_ASIDE_FOLDER_NAME, (struct bytes){data, size});
    bool is_it = size >= fault.size && bytes_equal((struct bytes){data, fault.size}, fault);
    bool is_moved =
        is_it && folder_create(folder, 0700, &err) &&
        (rename(path, place) == 0 ||
         (file_replace(place, (struct bytes){data, size}, 0600, WRITE_CACHED, &err) && unlink(path) == 0));
    if (is_it && !is_moved)
        log_warning("cannot move %s, which ends its fuzzer, to %s", path, folder);
    free(place);
    free(folder);
    free(data);
    return is_moved;
}

static unsigned set_aside_copies(const char *instance, struct bytes fault, bool was_cut)
{
    struct name_list list;
    char *corpus = list_folder(instance, CORPUS_FOLDER_NAME, &list);
    unsigned count = 0;
    for (size_t i = 0; i < list.count; i++) {
        char *path = must_format("%s/%s", corpus, list.names[i]);
        count += set_aside_if_it_is(instance, path, fault, was_cut);
        free(path);
    }
    name_list_free(&list);
    free(corpus);
    return count;
}

struct fault_count corpus_folder_set_aside_faults(const char *instance, uint64_t since_ms, size_t max_length)
{
    struct name_list list;
    struct fault_count count = {0};
    char *artifacts = list_folder(instance, ARTIFACTS_FOLDER_NAME, &list);
    for (size_t i = 0; i < list.count; i++) {
        enum folder_kind kind;
        if (!name_is_artifact(list.names[i], &kind) ||
            afl_file_written_ms(artifacts, list.names[i]) < since_ms)
            continue;
        char *path = must_format("%s/%s", artifacts, list.names[i]);
        uint8_t *data;
        size_t size;
        if (file_read(path, MAX_INPUT_BYTES, &data, &size, &(struct err){0})) {
            count.saved += size > 0; /* with the empty input, it cannot even start */
            count.set_aside +=
                size ? set_aside_copies(instance, (struct bytes){data, size}, size == max_length) : 0;
            free(data);
        }
        free(path);
    }
    name_list_free(&list);
    free(artifacts);
    return count;
}
