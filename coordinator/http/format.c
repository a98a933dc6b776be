#include "coordinator/http/format.h"

#include <ctype.h>
#include <sodium.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/memory.h"
#include "coordinator/status/document.h"
#include "coordinator/store/corpus.h"
#include "coordinator/store/results.h"
#include "proto/packing.h"

enum {
    SAMPLE_INPUTS = 2000,
    FIRST_INPUTS = 100, /* are all taken: seeds show the format best */
    MAX_TAG_BYTES = 4,
    EXAMPLE_BYTES = 16,
};

struct tally {
    json_t *kinds; /* by key */
    uint64_t input;
    struct bytes content;
};

static json_t *hex_json(struct bytes bytes)
{
    char text[2 * EXAMPLE_BYTES + 1] = "";
    if (bytes.size)
        sodium_bin2hex(text, sizeof text, bytes.data,
                       bytes.size < EXAMPLE_BYTES ? bytes.size : EXAMPLE_BYTES);
    return json_string(text);
}

static struct bytes beginning_of(struct bytes content, uint32_t start, uint32_t end)
{
    if (start >= end)
        return (struct bytes){0};
    return bytes_slice(content, start, end - start > MAX_TAG_BYTES ? start + MAX_TAG_BYTES : end);
}

static bool is_word(struct bytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        if (!isalnum(bytes.data[i]))
            return false;
    return bytes.size == MAX_TAG_BYTES;
}

/* The bytes of a record's header before its length, unless a word follows that, as in PNG; or else those
 * after it, or the bits that share its byte. */
static struct bytes tag_of(const struct relation *r, struct bytes content, uint8_t *room)
{
    if (!relation_has_record(r) || r->kind != KIND_LENGTH || relation_is_in_region(r))
        return (struct bytes){0};
    struct bytes before = beginning_of(content, r->record_start, r->pos);
    struct bytes after =
        beginning_of(content, r->pos + r->width, r->start < r->record_end ? r->start : r->record_end);
    if (before.size || !r->bits || r->width > 1)
        return before.size && !is_word(after) ? before : after;
    *room = (uint8_t)(content.data[r->pos] & ~(((1U << r->bits) - 1) << r->shift));
    return (struct bytes){room, 1};
}

static const char *kind_of(const struct relation *r)
{
    if (r->kind == KIND_ROWS)
        return r->unit ? "table" : "record";
    if (r->kind != KIND_LENGTH)
        return relation_kind_name(r->kind);
    return r->flags & RELATION_OFFSET ? "offset" : relation_has_record(r) ? "record" : "length";
}

static json_t *identity_of(const struct relation *r, struct bytes content)
{
    uint8_t room;
    bool has_field = relation_has_field(r);
    return json_pack("{s:s, s:o, s:s?, s:i, s:i, s:i, s:b}", "kind", kind_of(r), "tag",
                     hex_json(tag_of(r, content, &room)), "encoding",
                     has_field ? encoding_name(r->encoding) : NULL, "width",
                     has_field && !encoding_is_variable(r->encoding) ? r->width : 0, "bits", r->bits, "unit",
                     r->unit, "in_region", r->region != 0);
}

static json_t *example_of(const struct tally *tally, const struct relation *r)
{
    uint32_t start = relation_has_record(r) ? r->record_start : r->pos;
    uint32_t end = relation_has_record(r)  ? r->record_end
                   : relation_has_field(r) ? r->pos + r->width
                                           : r->end;
    return json_pack("{s:I, s:i, s:I, s:I, s:o}", "input", whole(tally->input), "region", r->region, "at",
                     whole(r->pos), "size", whole(end - start), "bytes",
                     hex_json(r->region ? (struct bytes){0} : bytes_slice(tally->content, start, end)));
}

static void raise_count(json_t *kind, const char *key)
{
    json_object_set_new(kind, key, json_integer(whole(document_count_at(kind, key) + 1)));
}

/* `seen` has the keys that this input has had. */
static void count_relation(struct tally *tally, const struct relation *r, json_t *seen)
{
    json_t *identity = identity_of(r, tally->content);
    char *key = json_dumps(identity, JSON_COMPACT);
    json_t *kind = json_object_get(tally->kinds, key);
    if (!kind) {
        json_object_set(tally->kinds, key, kind = identity);
        json_object_set_new(kind, "example", example_of(tally, r));
    }
    raise_count(kind, "count");
    if (!json_object_get(seen, key))
        raise_count(kind, "inputs");
    json_object_set_new(seen, key, json_true());
    json_decref(identity);
    free(key);
}

static void count_input(struct store *store, struct tally *tally)
{
    struct result_row result = {0};
    results_get(store, tally->input, &result);
    struct relation *relations = must_alloc(result.relations.size / SLOT_BYTES + 1, sizeof *relations);
    tally->content = corpus_content(store, tally->input);
    size_t count = 0;
    json_t *seen = json_object();
    if (tally->content.data && relations_unpack(result.relations, tally->content.size, relations, &count))
        for (size_t i = 0; i < count; i++)
            count_relation(tally, &relations[i], seen);
    json_decref(seen);
    free(relations);
}

json_t *format_tally(struct store *store, uint64_t from, uint64_t deadline_ms)
{
    struct tally tally = {.kinds = json_object(), .input = results_next_with_relations(store, from)};
    uint64_t stride = store->facts.inputs / SAMPLE_INPUTS + 1, sampled = 0;
    while (tally.input && (!sampled || clock_monotonic_ms() < deadline_ms)) {
        count_input(store, &tally);
        sampled++;
        tally.input =
            results_next_with_relations(store, tally.input + (tally.input < FIRST_INPUTS ? 1 : stride));
    }
    json_t *kinds = json_array(), *kind;
    const char *key;
    json_object_foreach (tally.kinds, key, kind)
        json_array_append(kinds, kind);
    json_decref(tally.kinds);
    return json_pack("{s:o, s:I, s:I, s:I}", "kinds", kinds, "sampled", whole(sampled), "total",
                     whole(store->facts.with_relations), "next", whole(tally.input));
}
