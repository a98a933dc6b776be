#include "cli/inputs/batches.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "analyzer/offline/inputs.h"
#include "cli/inputs/zip.h"
#include "common/files.h"
#include "common/log.h"
#include "common/memory.h"
#include "coordinator/status/document.h"

enum {
    BATCH_FILES = 256,
    BATCH_BYTES = 512 << 10, /* it ends once it has this many, so it can have one input more */
    MAX_KEPT_NAME = 200,     /* bytes, each of which may be shown as four */
};

struct batches {
    struct batches_plan plan;
    struct input_list files;
    struct zip **zips;
    size_t zip_count, next_file, next_zip;
    struct batch_counts counts;
};

struct batches *batches_open(const struct batches_plan *plan, struct err *err)
{
    struct batches *batches = must_alloc(1, sizeof *batches);
    batches->plan = *plan;
    batches->zips = must_alloc(plan->paths.count, sizeof(struct zip *));
    bool ok = true;
    for (size_t i = 0; ok && i < plan->paths.count; i++) {
        const char *path = plan->paths.items[i];
        if (plan->opens_zips && zip_is_named(path))
            ok = (batches->zips[batches->zip_count++] = zip_open(path, err)) != NULL;
        else
            ok = inputs_add(&batches->files, path, err);
    }
    if (ok)
        return batches;
    batches_close(batches);
    return NULL;
}

void batches_close(struct batches *batches)
{
    if (!batches)
        return;
    for (size_t i = 0; i < batches->zip_count; i++)
        zip_close(batches->zips[i]);
    inputs_free(&batches->files);
    free(batches->zips);
    free(batches);
}

/* These three return how many bytes they have read. */
static size_t take(struct batches *batches, const struct zip_entry *file, json_t *items)
{
    if (!file->content.size) {
        log_warning("skipping %s, which is %s", file->name,
                    file->is_too_large ? "larger than 1 MiB" : "empty");
        batches->counts.unfit++;
        return 0;
    }
    batches->counts.read++;
    struct digest digest = digest_of(file->content);
    if (!batches->plan.is_known || !batches->plan.is_known(batches->plan.context, &digest)) {
        char *name = must_format("%.*s", MAX_KEPT_NAME, basename(file->name));
        json_array_append_new(items, json_pack("{s:o, s:o}", "name", document_text(name), "base64",
                                               document_base64(file->content)));
        free(name);
    }
    return file->content.size;
}

static size_t skip_unreadable(struct batches *batches, const struct err *why)
{
    log_warning("%s", why->message);
    batches->counts.unreadable++;
    return 0;
}

static size_t take_next(struct batches *batches, json_t *items)
{
    struct err err = {0};
    struct zip_entry file = {0};
    if (batches->next_file == batches->files.count) {
        bool ok = zip_next(batches->zips[batches->next_zip], &file, &err);
        batches->next_zip += !ok || !file.name;
        return !ok ? skip_unreadable(batches, &err) : file.name ? take(batches, &file, items) : 0;
    }
    uint8_t *data = NULL;
    file.name = batches->files.files[batches->next_file++].path;
    if (file_read(file.name, MAX_INPUT_BYTES, &data, &file.content.size, &err))
        file.content.data = data;
    else if (err.code == EFBIG)
        file = (struct zip_entry){.name = file.name, .is_too_large = true};
    else
        return skip_unreadable(batches, &err);
    size_t size = take(batches, &file, items);
    free((void *)file.content.data);
    return size;
}

json_t *batches_next(struct batches *batches)
{
    json_t *items = json_array();
    for (size_t files = 0, size = 0; files < BATCH_FILES && size < BATCH_BYTES && !batches_are_done(batches);
         files++)
        size += take_next(batches, items);
    return json_pack("{s:o}", "inputs", items);
}

bool batches_are_done(const struct batches *batches)
{
    return batches->next_file == batches->files.count && batches->next_zip == batches->zip_count;
}

struct batch_counts batches_counts(const struct batches *batches)
{
    return batches->counts;
}
