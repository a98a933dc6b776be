#include "coordinator/archive/import_item.h"

#include <stdlib.h>

#include "common/clock.h"
#include "common/memory.h"
#include "common/region_bytes.h"
#include "common/relation_json.h"
#include "coordinator/server/repair.h"
#include "coordinator/store/crashes.h"
#include "coordinator/store/damage.h"
#include "coordinator/store/results.h"

/* An export is plain files, which anyone may have edited: only relations that hold are kept. Returns how
 * many. */
static size_t keep_those_that_hold(struct relation *relations, size_t count, struct bytes content)
{
    struct relation *listed = must_copy(relations, count * sizeof *relations);
    struct region_bytes *regions = region_bytes_create((struct annotated){content, listed, count});
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (region_bytes_holds(regions, &listed[i]))
            relations[kept++] = listed[i];
    region_bytes_destroy(regions);
    free(listed);
    return kept;
}

/* `room` is MAX_PACKED_BYTES for its relations. */
static struct result_row result_from_json(const json_t *line, struct bytes content, uint8_t *room)
{
    struct relation *relations = must_reserve(NULL, &(size_t){0}, MAX_RELATIONS, sizeof *relations);
    size_t count =
        keep_those_that_hold(relations, relations_from_json(line, content.size, relations), content);
    struct bytes packed = {room, relations_pack(relations, count, room)};
    relations_unpack(packed, content.size, relations, &count); /* not all may have had room */
    size_t field_count = relations_count_fields(relations, count);
    free(relations);
    json_int_t version = json_integer_value(json_object_get(line, "search_version"));
    return (struct result_row){.complete = !json_is_false(json_object_get(line, "complete")),
                               .search_version = version > 0 ? (uint64_t)version : 0,
                               .field_count = field_count,
                               .relations = packed};
}

/* Without its parent an input would count as a seed, and be searched as deeply. */
static struct lineage lineage_from_json(struct store *store, const json_t *line)
{
    const char *text = json_string_value(json_object_get(line, "parent"));
    struct digest parent;
    return (struct lineage){.parent = text && digest_parse(text, &parent) ? corpus_find(store, &parent) : 0};
}

static void add_input(struct store *store, const struct import_item *item, struct archive_counts *counts)
{
    uint64_t input = corpus_add(store, &item->digest, item->content, lineage_from_json(store, item->line),
                                &(struct provenance){HOST_OF_IMPORTED, "", item->name, clock_unix_ms()});
    uint8_t *room = must_reserve(NULL, &(size_t){0}, MAX_PACKED_BYTES, 1);
    struct result_row result = result_from_json(item->line, item->content, room);
    if (result.relations.size)
        results_put(store, input, &result, (struct bytes){0}, (struct bytes){0});
    else
        jobs_add(store, (struct task){JOB_ANALYZE, input}, PRIORITY_ORDINARY, 0);
    free(room);
    store->facts.verify_cursor = 0;
    counts->inputs++;
    counts->with_relations += result.field_count > 0;
}

static const char *text_or(const json_t *line, const char *key, const char *fallback)
{
    const char *text = json_string_value(json_object_get(line, key));
    return text ? text : fallback;
}

static void add_crash(struct store *store, const struct import_item *item, struct archive_counts *counts)
{
    json_int_t added_ms = json_integer_value(json_object_get(item->line, "added_ms"));
    struct provenance from = {text_or(item->line, "host", HOST_OF_IMPORTED),
                              text_or(item->line, "instance", ""), text_or(item->line, "name", item->name),
                              added_ms > 0 ? (uint64_t)added_ms : clock_unix_ms()};
    crashes_add(store, &item->digest, item->content, item->outcome, &from);
    ++*(item->outcome == OUTCOME_HANG ? &counts->hangs : &counts->crashes);
}

void import_item(struct store *store, const struct import_item *item, struct archive_counts *counts)
{
    bool is_input = item->outcome == OUTCOME_OK;
    struct task known = is_input
                            ? (struct task){JOB_ANALYZE, corpus_find(store, &item->digest)}
                            : (struct task){JOB_REPLAY, crashes_find(store, &item->digest, item->outcome)};
    if (known.subject) {
        damage_read(store, known);
        damage_set_aside_noticed(store);
        counts->mended += repair_take(store, known, item->content);
    } else if (is_input) {
        add_input(store, item, counts);
    } else {
        add_crash(store, item, counts);
    }
}
