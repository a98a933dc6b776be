#include "coordinator/http/inputs.h"

#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/memory.h"
#include "common/region_bytes.h"
#include "common/relation_json.h"
#include "common/text.h"
#include "coordinator/status/document.h"
#include "coordinator/store/corpus.h"
#include "coordinator/store/results.h"

enum {
    PAGE_SIZE = 50,
    ROWS_PER_LOOK_AT_CLOCK = 64,
    MIN_DIGEST_DIGITS = 3, /* fewer would match by chance more often than not */
};

static const char *state_of(const struct result_row *result)
{
    static const char *const outcomes[] = {"analyzed", "crashes", "hangs"};
    return result->outcome == OUTCOME_OK && !result->complete ? "partly analyzed" : outcomes[result->outcome];
}

static json_t *input_json(struct store *store, const struct listed_input *input)
{
    const struct provenance *from = &input->provenance;
    struct result_row result = {0};
    bool has_result = results_get(store, input->id, &result);
    return json_pack("{s:I, s:s, s:o, s:o, s:o, s:I, s:I, s:I, s:s, s:I, s:I}", "id", whole(input->id),
                     "digest", digest_hex(&input->digest).text, "name", document_text(from->name), "host",
                     document_text(from->host), "instance", document_text(from->instance), "size",
                     whole(input->size), "added_ms", whole(from->unix_ms), "parent", whole(input->parent),
                     "state", has_result ? state_of(&result) : "not analyzed", "relation_count",
                     whole(result.field_count), "executions", whole(result.executions));
}

static bool could_begin_digest(const char *text)
{
    size_t size = strlen(text);
    return size >= MIN_DIGEST_DIGITS && strspn(text, "0123456789abcdefABCDEF") == size;
}

/* The page joins the host and the fuzzer, and shows unprintable bytes as escapes. */
static bool is_in_shown_form(const struct provenance *from, const char *text)
{
    char *raw = must_format("%s %s / %s", from->name, from->host, from->instance);
    char *shown = text_printable(bytes_of_text(raw));
    bool is_there = strcasestr(shown, text) != NULL;
    free(shown);
    free(raw);
    return is_there;
}

static bool matches(const struct listed_input *input, const char *text, bool tries_digest)
{
    const struct provenance *from = &input->provenance;
    if (strcasestr(from->name, text) || strcasestr(from->host, text) || strcasestr(from->instance, text))
        return true;
    if (strpbrk(text, "/\\") && is_in_shown_form(from, text))
        return true;
    return tries_digest && strncasecmp(digest_hex(&input->digest).text, text, strlen(text)) == 0;
}

struct walk {
    struct store *store;
    const struct input_search *search;
    bool tries_digest;
    json_t *found;
    uint64_t looked_at, stopped_at;
};

static bool look_at(void *context, const struct listed_input *input)
{
    struct walk *walk = context;
    if (matches(input, walk->search->text, walk->tries_digest))
        json_array_append_new(walk->found, input_json(walk->store, input));
    bool is_late =
        ++walk->looked_at % ROWS_PER_LOOK_AT_CLOCK == 0 && clock_monotonic_ms() >= walk->search->deadline_ms;
    if (is_late || json_array_size(walk->found) == PAGE_SIZE)
        walk->stopped_at = input->id;
    return !walk->stopped_at;
}

json_t *inputs_search(struct store *store, const struct input_search *search)
{
    struct walk walk = {.store = store,
                        .search = search,
                        .tries_digest = could_begin_digest(search->text),
                        .found = json_array()};
    corpus_visit(store, search->before ? search->before : INT64_MAX, search->only_with_relations, look_at,
                 &walk);
    return json_pack("{s:o, s:I, s:I}", "inputs", walk.found, "next",
                     whole(walk.stopped_at > 1 ? walk.stopped_at : 0), "total", whole(store->facts.inputs));
}

/* The bytes are borrowed from the store. The caller frees the relations. */
static struct annotated load(struct store *store, uint64_t id)
{
    struct result_row result = {0};
    results_get(store, id, &result);
    struct relation *relations = must_alloc(result.relations.size / SLOT_BYTES, sizeof *relations);
    struct annotated input = {corpus_content(store, id), relations, 0};
    relations_unpack(result.relations, input.input.size, relations, &input.relation_count);
    return input;
}

static void add_relations(struct annotated input, json_t *object)
{
    relations_to_json(input.relations, input.relation_count, object);
    struct region_bytes *regions = region_bytes_create(input);
    size_t fields = 0;
    for (const struct relation *r = input.relations; r < input.relations + input.relation_count; r++) {
        if (!relation_has_field(r))
            continue;
        json_t *field = json_array_get(json_object_get(object, "relations"), fields++);
        uint64_t value;
        if (region_bytes_read(regions, r, &value))
            json_object_set_new(field, "value", json_integer(whole(value)));
    }
    region_bytes_destroy(regions);
}

json_t *inputs_describe(struct store *store, uint64_t id)
{
    struct listed_input listed;
    if (!corpus_describe(store, id, &listed))
        return NULL;
    json_t *input = input_json(store, &listed);
    struct annotated annotated = load(store, id);
    add_relations(annotated, input);
    free((void *)annotated.relations);
    return input;
}

struct bytes inputs_decode(struct store *store, uint64_t id, uint8_t region)
{
    struct annotated input = load(store, id);
    struct region_bytes *regions = region_bytes_create(input);
    struct bytes decoded = region_bytes_of(regions, region);
    decoded.data = decoded.size ? must_copy(decoded.data, decoded.size) : NULL;
    region_bytes_destroy(regions);
    free((void *)input.relations);
    return decoded;
}
