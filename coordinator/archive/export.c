#include <inttypes.h>
#include <stdlib.h>

#include "common/files.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/relation_json.h"
#include "coordinator/archive/archive.h"
#include "coordinator/archive/export_files.h"
#include "coordinator/archive/group_list.h"
#include "coordinator/archive/knowledge_file.h"
#include "coordinator/status/document.h"
#include "coordinator/store/crashes.h"
#include "coordinator/store/damage.h"
#include "coordinator/store/folder.h"
#include "coordinator/store/integrity.h"
#include "coordinator/store/minimal.h"
#include "coordinator/store/results.h"

#define DAMAGED_FOLDER "damaged"

enum { LEAST_ROW_BYTES = 32 }; /* a digest: the file's size bounds a count that cannot be trusted */

/* Each row is read by its id, so that a bad page costs only its own rows; and in a transaction of its own, as
 * a long one would keep the coordinator's log from being recycled. */
struct exporter {
    struct store *store;
    const char *destination;
    struct archive_counts *counts;
    struct relation *relations; /* working space */
    struct list_file list;
    uint64_t inputs_lost, crashes_lost, results_lost, unchecked;
    bool lacks_groups;
    struct err first_failure; /* of a read */
};

/* Whether a read has failed since the last call. */
static bool has_failed(struct exporter *exporter)
{
    if (!store_failed(exporter->store))
        return false;
    if (!exporter->first_failure.message[0])
        store_check(exporter->store, &exporter->first_failure);
    store_forget_failure(exporter->store);
    return true;
}

static bool write_file(const struct exporter *exporter, const char *kind, const struct digest *digest,
                       struct bytes content, struct err *err)
{
    char *path = must_format("%s/%s/%s", exporter->destination, kind, digest_hex(digest).text);
    bool ok = file_replace(path, content, 0644, WRITE_CACHED, err);
    free(path);
    return ok;
}

/* Bytes that are a little wrong may still crash the target, so they are kept apart. `digest` is NULL if it is
 * lost itself. */
static bool save_remains(struct exporter *exporter, struct task task, const struct digest *digest,
                         struct err *err)
{
    has_failed(exporter);
    ++*(task.kind == JOB_REPLAY ? &exporter->crashes_lost : &exporter->inputs_lost);
    struct bytes content = damage_read_unchecked(exporter->store, task);
    has_failed(exporter);
    if (digest)
        log_warning("%s %s %s", task.kind == JOB_REPLAY ? "crash" : "input", digest_hex(digest).text,
                    content.data ? "does not match its digest" : "cannot be read");
    if (!content.data)
        return true;
    exporter->unchecked++;
    struct digest name = digest ? *digest : digest_of(content);
    char *folder = must_format("%s/" DAMAGED_FOLDER, exporter->destination);
    bool ok = folder_create(folder, 0755, err) && write_file(exporter, DAMAGED_FOLDER, &name, content, err);
    free(folder);
    return ok;
}

static json_t *line_of(struct exporter *exporter, uint64_t input, const struct input_row *row)
{
    struct result_row result = {0};
    bool is_analyzed = results_get(exporter->store, input, &result);
    size_t count;
    relations_unpack(result.relations, row->size, exporter->relations, &count);
    exporter->counts->with_relations += count > 0 && result.field_count > 0;
    exporter->results_lost += has_failed(exporter) || (result.relations.size && !count);
    json_t *line =
        json_pack("{s:s, s:I, s:I, s:f, s:b, s:b}", "input", digest_hex(&row->digest).text, "size",
                  (json_int_t)row->size, "executions", (json_int_t)result.executions, "milliseconds",
                  (double)result.microseconds / 1000, "analyzed", is_analyzed, "complete", result.complete);
    if (is_analyzed)
        json_object_set_new(line, "search_version", json_integer((json_int_t)result.search_version));
    if (row->lineage.parent) {
        struct digest parent = corpus_get(exporter->store, row->lineage.parent).digest;
        if (!has_failed(exporter) && digest_is_given(&parent))
            json_object_set_new(line, "parent", json_string(digest_hex(&parent).text));
    }
    relations_to_json(exporter->relations, count, line);
    return line;
}

static bool export_input(struct exporter *exporter, uint64_t input, struct err *err)
{
    struct input_row row = corpus_get(exporter->store, input);
    struct bytes content = corpus_content(exporter->store, input);
    if (!content.data)
        return save_remains(exporter, (struct task){JOB_ANALYZE, input},
                            digest_is_given(&row.digest) ? &row.digest : NULL, err);
    if (!write_file(exporter, export_folder_of(OUTCOME_OK), &row.digest, content, err))
        return false;
    row.size = content.size;
    list_file_add(&exporter->list, line_of(exporter, input, &row));
    exporter->counts->inputs++;
    return true;
}

static bool export_crash(struct exporter *exporter, uint64_t id, struct err *err)
{
    struct crash_row crash;
    bool is_known = crashes_get(exporter->store, id, &crash);
    struct bytes content = is_known ? crashes_content(exporter->store, id) : (struct bytes){0};
    if (!content.data)
        return save_remains(exporter, (struct task){JOB_REPLAY, id}, is_known ? &crash.digest : NULL, err);
    if (!write_file(exporter, export_folder_of(crash.outcome), &crash.digest, content, err))
        return false;
    const struct provenance *from = &crash.provenance;
    list_file_add(&exporter->list,
                  json_pack("{s:s, s:b, s:I, s:o, s:o, s:o, s:I}", "input", digest_hex(&crash.digest).text,
                            "hang", crash.outcome == OUTCOME_HANG, "size", whole(content.size), "host",
                            document_text(from->host), "instance", document_text(from->instance), "name",
                            document_text(from->name), "added_ms", whole(from->unix_ms)));
    ++*(crash.outcome == OUTCOME_HANG ? &exporter->counts->hangs : &exporter->counts->crashes);
    return true;
}

/* The highest id. The kept count gives it, unless that is damaged too. */
static uint64_t last_id(struct exporter *exporter, enum job_kind kind)
{
    const struct store_facts *facts = &exporter->store->facts;
    uint64_t counted = kind == JOB_REPLAY ? facts->crashes + facts->hangs : facts->inputs;
    uint64_t most = integrity_size(exporter->store) / LEAST_ROW_BYTES;
    has_failed(exporter);
    if (facts->campaign && counted <= most)
        return counted;
    uint64_t last = integrity_last_id(exporter->store, kind);
    return has_failed(exporter) || last > most ? most : last;
}

static bool export_all(struct exporter *exporter, enum job_kind kind, struct err *err)
{
    bool ok = list_file_begin(&exporter->list, exporter->destination,
                              kind == JOB_REPLAY ? CRASH_LIST_NAME : INPUT_LIST_NAME, err);
    for (uint64_t id = 1, last = last_id(exporter, kind); ok && id <= last; id++) {
        ok = kind == JOB_REPLAY ? export_crash(exporter, id, err) : export_input(exporter, id, err);
        store_release_rows(exporter->store);
    }
    return list_file_finish(&exporter->list, ok, err);
}

static bool export_groups(struct exporter *exporter, struct err *err)
{
    bool ok = list_file_begin(&exporter->list, exporter->destination, GROUP_LIST_NAME, err);
    json_t *entry;
    for (uint64_t after = 0; ok && (entry = group_list_next_entry(exporter->store, after));) {
        after = document_count_at(entry, "id");
        exporter->lacks_groups |= has_failed(exporter);
        list_file_add(&exporter->list, entry);
        store_release_rows(exporter->store);
    }
    exporter->lacks_groups |= has_failed(exporter);
    return list_file_finish(&exporter->list, ok, err);
}

static bool prepare_destination(const char *destination, struct err *err)
{
    struct name_list names;
    if (!folder_create(destination, 0755, err) || !folder_list(destination, &names, err))
        return false;
    bool ok = names.count == 0 || (folder_has(destination, "corpus") && folder_has(destination, "hangs"));
    name_list_free(&names);
    if (!ok) {
        err_set(err, "%s holds something other than an export", destination);
        return err_fix(err, "name a new or empty folder");
    }
    for (enum outcome outcome = OUTCOME_OK; ok && outcome <= OUTCOME_HANG; outcome++) {
        char *path = must_format("%s/%s", destination, export_folder_of(outcome));
        ok = folder_create(path, 0755, err);
        free(path);
    }
    return ok;
}

static bool check_nothing_lost(const struct exporter *exporter, bool has_knowledge, struct err *err)
{
    if (!exporter->inputs_lost && !exporter->crashes_lost && !exporter->results_lost &&
        !exporter->lacks_groups && has_knowledge)
        return true;
    exporter->counts->is_partial = true;
    const char *cause = exporter->first_failure.message;
    err_set(err,
            "could not read %" PRIu64 " inputs, %" PRIu64 " crashes or hangs and %" PRIu64 " results%s%s: %s",
            exporter->inputs_lost, exporter->crashes_lost, exporter->results_lost,
            exporter->lacks_groups ? ", nor all the groups of crashes" : "",
            has_knowledge ? "" : ", nor what was learned of the format",
            *cause ? cause : "their stored bytes are damaged");
    return err_fix(err, "all the rest is exported%s; a backup or the workers may still have what is lacking",
                   exporter->unchecked ? ", and " DAMAGED_FOLDER "/ has the bytes that could not be verified"
                                       : "");
}

bool archive_export(const char *folder, const char *destination, struct archive_counts *counts,
                    struct err *err)
{
    *counts = (struct archive_counts){0};
    struct exporter exporter = {
        .store = store_open_salvage(folder, err), .destination = destination, .counts = counts};
    if (!exporter.store)
        return false;
    exporter.relations = must_alloc(MAX_RELATIONS, sizeof(struct relation));
    bool has_knowledge = !has_failed(&exporter);
    bool ok = prepare_destination(destination, err) && export_all(&exporter, JOB_REPLAY, err) &&
              export_groups(&exporter, err) && export_all(&exporter, JOB_ANALYZE, err) &&
              (!has_knowledge || knowledge_file_write(destination, exporter.store->knowledge, err)) &&
              check_nothing_lost(&exporter, has_knowledge, err);
    store_close(exporter.store);
    free(exporter.relations);
    return ok;
}

/* Files of an earlier export would stay, and are not ours to delete. */
static bool check_empty(const char *destination, struct err *err)
{
    struct name_list names;
    if (!folder_create(destination, 0755, err) || !folder_list(destination, &names, err))
        return false;
    size_t count = names.count;
    name_list_free(&names);
    if (count == 0)
        return true;
    err_set(err, "%s is not empty, so it would hold more than the minimized corpus", destination);
    return err_fix(err, "name a new or empty folder");
}

static bool export_chosen(struct exporter *exporter, const struct minimal_corpus *corpus, struct err *err)
{
    bool ok = list_file_begin(&exporter->list, exporter->destination, INPUT_LIST_NAME, err);
    for (size_t i = 0; ok && i < corpus->count; i++) {
        ok = export_input(exporter, corpus->inputs[i], err);
        store_release_rows(exporter->store);
    }
    if (ok && corpus->unanalyzed)
        log_warning("%zu of the inputs are kept only because no analyzer has yet run them on this build",
                    corpus->unanalyzed);
    if (ok && corpus->left_out)
        log_warning("%zu edges are left out: only inputs that crash, hang or are damaged reach them",
                    corpus->left_out);
    return list_file_finish(&exporter->list, ok, err);
}

bool archive_export_minimized(const char *folder, const char *destination, struct archive_counts *counts,
                              struct err *err)
{
    *counts = (struct archive_counts){0};
    struct exporter exporter = {
        .store = store_open_reader(folder, err), .destination = destination, .counts = counts};
    if (!exporter.store)
        return false;
    exporter.relations = must_alloc(MAX_RELATIONS, sizeof(struct relation));
    struct minimal_corpus corpus = minimal_corpus_choose(exporter.store);
    counts->edges = corpus.edges;
    counts->all_inputs = exporter.store->facts.inputs;
    bool ok = store_check(exporter.store, err) && check_empty(destination, err) &&
              prepare_destination(destination, err) && export_chosen(&exporter, &corpus, err) &&
              knowledge_file_write(destination, exporter.store->knowledge, err) &&
              check_nothing_lost(&exporter, true, err);
    store_close(exporter.store);
    free(corpus.inputs);
    free(exporter.relations);
    return ok;
}
