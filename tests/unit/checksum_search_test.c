/* The search for checksums, on layouts like those of real formats and a parser that runs in this process. */
#include "tests/support/unit.h"

#include <string.h>
#include <zlib.h>

#include "analyzer/search/checksums/checksums.h"
#include "analyzer/search/knowledge/facts.h"
#include "proto/checksum.h"

enum { EDGES = 64, MAX_RECORDS = 300, MAX_TEST_INPUT = 1 << 18, FOLLOWS = 0, FRAMING = 3 };
enum edge { ENTERED = 1, BAD_FRAME, BAD_SUM, BAD_STREAM, WORK = 8 };
enum cover { HEADER, CONTENT, BOTH };

/* A record is 'R', the content's size in two bytes, the rest of a header, and the content. */
struct layout {
    const char *name;
    struct relation sum; /* `pos` is in the header, or FOLLOWS the content */
    uint32_t header_size;
    enum cover cover;
    uint32_t records, largest;
    uint32_t header_filled; /* past this the header is zeros; 0 for none */
};

struct parser {
    const struct layout *layout; /* NULL: the input is a raw deflate stream */
    bool is_lenient;
    uint64_t runs;
    uint32_t edges[EDGES];
    uint8_t hits[EDGES];
};

static struct {
    uint8_t data[MAX_TEST_INPUT];
    size_t size;
    struct relation sums[MAX_RECORDS];
} sample;

/* Returns the record's end. */
static uint32_t locate(const struct layout *layout, const uint8_t *data, uint32_t at, struct relation *sum)
{
    uint32_t content = at + layout->header_size;
    uint32_t end = content + (uint32_t)(data[at + 1] << 8 | data[at + 2]);
    *sum = layout->sum;
    sum->unit = 1;
    sum->pos = layout->sum.pos == FOLLOWS ? end : at + layout->sum.pos;
    sum->start = layout->cover == CONTENT ? content : at;
    sum->end = layout->cover == HEADER ? content : end;
    return layout->sum.pos == FOLLOWS ? end + sum->width : end;
}

static enum edge parse_records(const struct parser *parser, struct bytes in, uint8_t *map)
{
    for (uint32_t at = 0; at < in.size; map[ENTERED] += map[ENTERED] < UINT8_MAX) {
        struct relation sum;
        if (at + FRAMING > in.size || in.data[at] != 'R' ||
            (at = locate(parser->layout, in.data, at, &sum)) > in.size)
            return BAD_FRAME;
        if (!parser->is_lenient && !relation_holds(&sum, in))
            return BAD_SUM;
    }
    return WORK;
}

/* A change to the stream changes what is decoded after it, and so which edges are reached. */
static enum edge parse_stream(struct bytes in, uint8_t *map)
{
    static uint8_t decoded[MAX_TEST_INPUT];
    z_stream stream = {
        .next_in = (Bytef *)in.data, .avail_in = in.size, .next_out = decoded, .avail_out = sizeof decoded};
    assert_int_equal(inflateInit2(&stream, -MAX_WBITS), Z_OK);
    bool is_whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.total_out % 4 == 0;
    map[EDGES - 1 - stream.total_out % 8] = 1;
    inflateEnd(&stream);
    return is_whole ? WORK : BAD_STREAM;
}

static bool run_parser(void *context, struct bytes input, struct trace *trace, struct err *err)
{
    (void)err;
    struct parser *parser = context;
    uint8_t map[EDGES] = {[ENTERED] = 1};
    enum edge last = parser->layout ? parse_records(parser, input, map) : parse_stream(input, map);
    memset(map + last, 1, last == WORK ? 30 : 1);
    parser->runs++;
    *trace = (struct trace){.edges = parser->edges, .hits = parser->hits};
    for (uint32_t edge = 0; edge < EDGES; edge++)
        if (map[edge]) {
            parser->edges[trace->edge_count] = edge;
            parser->hits[trace->edge_count++] = map[edge];
        }
    return true;
}

static uint64_t count_runs(const void *context)
{
    return ((const struct parser *)context)->runs;
}

/* Odd seeds give text. Among random bytes, nothing tells an Internet checksum from the other words. */
static void make_sample(const struct layout *layout, uint64_t seed)
{
    struct rng rng = {seed};
    for (size_t i = 0; i < sizeof sample.data; i++)
        sample.data[i] = (uint8_t)(seed % 2 ? 'a' + rng_below(&rng, 26) : rng_next(&rng));
    uint32_t at = 0;
    for (struct relation *sum = sample.sums; sum < sample.sums + layout->records; sum++) {
        uint8_t *header = sample.data + at;
        header[0] = 'R';
        encoding_write(ENCODING_BE, layout->largest / 2 + rng_below(&rng, layout->largest / 2), header + 1,
                       2);
        if (layout->header_filled)
            memset(header + layout->header_filled, 0, layout->header_size - layout->header_filled);
        at = locate(layout, sample.data, at, sum);
        relation_write(sum, sample.data, checksum_value(sum, sample.data));
    }
    sample.size = at;
}

static void make_stream(struct rng *rng, size_t decoded_size)
{
    static uint8_t text[MAX_TEST_INPUT];
    for (size_t i = 0; i < decoded_size; i++)
        text[i] = (uint8_t)('a' + rng_below(rng, 1 + rng_below(rng, 26)));
    uLongf size = sizeof sample.data;
    assert_int_equal(compress(sample.data, &size, text, decoded_size), Z_OK);
    sample.size = size - 6; /* without zlib's header and trailer */
    memmove(sample.data, sample.data + 2, sample.size);
}

static struct workspace *workspace_of(struct parser *parser)
{
    return workspace_create((struct executor){run_parser, count_runs, parser, EDGES, NULL, NULL},
                            (struct search_settings){0});
}

static void restart(struct workspace *w, uint64_t budget_executions)
{
    static struct err err;
    struct result result = {0};
    trial_begin(w->trial, (struct bytes){sample.data, sample.size}, 0, budget_executions, &result, &err);
    result_clear(&result);
}

static void begin(struct workspace *w, bool is_thorough)
{
    restart(w, 0);
    workspace_begin(w, (struct bytes){sample.data, sample.size}, (struct annotated){0});
    workspace_set_thorough(w, is_thorough);
}

/* Returns how many runs the stages took. */
static uint64_t search_sample(struct workspace *w, bool is_thorough)
{
    begin(w, is_thorough);
    uint64_t before = trial_executions(w->trial);
    checksums_find(w);
    if (is_thorough)
        checksums_discover(w);
    return trial_executions(w->trial) - before;
}

static size_t count_exact(const struct workspace *w, const struct layout *layout)
{
    size_t exact = 0;
    for (size_t i = 0; i < w->known_count; i++) {
        const struct relation *r = &w->known[i].relation;
        bool is_true = false;
        for (const struct relation *sum = sample.sums; sum < sample.sums + layout->records; sum++)
            is_true |= r->kind == sum->kind && r->pos == sum->pos && r->width == sum->width &&
                       r->start == sum->start && r->end == sum->end;
        exact += is_true;
    }
    return exact;
}

#define SUM(kind_, encoding_, width_, pos_)                                                                  \
    .kind = (kind_), .encoding = (encoding_), .width = (width_), .pos = (pos_)

static const struct layout layouts[] = {
    {"pages", {SUM(KIND_CRC32_OGG, ENCODING_LE, 4, 22)}, 27, BOTH, 5, 400, 0},
    {"long pages", {SUM(KIND_CRC32_OGG, ENCODING_LE, 4, 22)}, 27, BOTH, 3, 4000, 0},
    {"blocks", {SUM(KIND_BYTE_SUM, ENCODING_OCTAL, 6, 148), .addend = ' '}, 512, HEADER, 3, 600, 280},
    {"packets", {SUM(KIND_INTERNET, ENCODING_BE, 2, 10)}, 20, HEADER, 6, 80, 0},
    {"frames", {SUM(KIND_CRC16_X25, ENCODING_LE, 2, FOLLOWS)}, FRAMING, BOTH, MAX_RECORDS, 40, 0},
    {"long frames", {SUM(KIND_CRC16_BUYPASS, ENCODING_BE, 2, FOLLOWS)}, FRAMING, BOTH, 4, 3000, 0},
    {"members", {SUM(KIND_CRC16_ARC, ENCODING_LE, 2, 8)}, 12, CONTENT, 5, 200, 0},
    {"image", {SUM(KIND_CRC16_CCITT, ENCODING_BE, 2, 4)}, 32, CONTENT, 1, 20000, 0},
    {"tables", {SUM(KIND_SUM32_LE, ENCODING_LE, 4, 4)}, 8, CONTENT, 4, 300, 0},
    {"lines", {SUM(KIND_BYTE_XOR, ENCODING_HEX, 2, FOLLOWS)}, FRAMING, CONTENT, 8, 60, 0},
    {"messages", {SUM(KIND_NEGATED_SUM, ENCODING_BE, 1, FOLLOWS)}, FRAMING, BOTH, 20, 30, 0},
    {"sections", {SUM(KIND_BYTE_SUM, ENCODING_LE, 2, FOLLOWS)}, FRAMING, CONTENT, 6, 200, 0},
    {"chunks", {SUM(KIND_CRC32_BZIP2, ENCODING_BE, 4, FOLLOWS)}, FRAMING, BOTH, 5, 8000, 0},
    {"many chunks", {SUM(KIND_CRC32, ENCODING_BE, 4, FOLLOWS)}, FRAMING, CONTENT, MAX_RECORDS, 800, 0},
    {"streams", {SUM(KIND_ADLER32, ENCODING_LE, 4, 4)}, 8, CONTENT, 3, 100, 0},
};

static void assert_all_found(const struct workspace *w, const struct layout *layout, const char *when)
{
    size_t exact = count_exact(w, layout);
    if (exact != layout->records || w->known_count != exact)
        fail_msg("%s, %s: %zu right and %zu wrong of %u", layout->name, when, exact, w->known_count - exact,
                 layout->records);
}

static void a_layout_is_learned_from_one_input_and_found_quickly_in_the_next(void **unused)
{
    (void)unused;
    for (const struct layout *layout = layouts; layout < layouts + COUNT_OF(layouts); layout++) {
        struct parser parser = {.layout = layout};
        struct workspace *w = workspace_of(&parser);
        make_sample(layout, 1);
        assert_int_equal(search_sample(w, false), 0);
        search_sample(w, true);
        assert_all_found(w, layout, "at first");
        /* With nothing inherited, a quick search gives up on a long span whose start it must guess. */
        if (layout->records > 1) {
            make_sample(layout, layout->sum.kind == KIND_INTERNET ? 3 : 2);
            assert_in_range(search_sample(w, false), 1, 20 * layout->records);
            assert_all_found(w, layout, "next time");
        }
        workspace_destroy(w);
    }
}

/* As an analyzer does: only the relations and the bytes' states outlive a slot. */
static void a_search_in_short_slots_gets_past_the_places_that_it_has_tried(void **unused)
{
    (void)unused;
    struct parser parser = {0};
    struct workspace *w = workspace_of(&parser);
    struct rng rng = {6};
    make_stream(&rng, 4000);
    assert_true(search_sample(w, true) > 200);
    begin(w, true);
    unsigned slots = 0;
    do {
        assert_true(++slots < 50);
        restart(w, 40);
        memset(w->harms, 0, sample.size * sizeof *w->harms);
        checksums_discover(w);
    } while (trial_is_over(w->trial));
    workspace_destroy(w);
}

static void a_long_span_is_scanned_for_only_if_the_target_checks_it(void **unused)
{
    (void)unused;
    const struct layout layout = {
        "long", {SUM(KIND_CRC32, ENCODING_LE, 4, FOLLOWS)}, FRAMING, CONTENT, 1, 65000, 0};
    for (int is_lenient = 0; is_lenient < 2; is_lenient++) {
        struct parser parser = {.layout = &layout, .is_lenient = is_lenient};
        struct workspace *w = workspace_of(&parser);
        make_sample(&layout, 1);
        begin(w, true);
        checksums_find(w);
        assert_int_equal(w->known_count, 0);
        checksums_find_long(w);
        assert_int_equal(count_exact(w, &layout), !is_lenient);
        workspace_destroy(w);
    }
}

static void a_checksum_that_the_target_ignores_is_left_out(void **unused)
{
    (void)unused;
    for (const struct layout *layout = layouts; layout < layouts + COUNT_OF(layouts); layout++) {
        struct parser parser = {.layout = layout, .is_lenient = true};
        struct workspace *w = workspace_of(&parser);
        make_sample(layout, 1);
        search_sample(w, true);
        assert_int_equal(w->known_count, 0);
        assert_int_equal(search_sample(w, false), 0);
        workspace_destroy(w);
    }
}

static void compressed_data_has_none(void **unused)
{
    (void)unused;
    struct parser parser = {0};
    struct workspace *w = workspace_of(&parser);
    struct rng rng = {5};
    for (int turn = 0; turn < 30; turn++) {
        make_stream(&rng, 4 * (50 + (size_t)rng_below(&rng, 950)));
        search_sample(w, true);
        assert_int_equal(w->known_count, 0);
    }
    workspace_destroy(w);
}

static void malformed_facts_are_ignored(void **unused)
{
    (void)unused;
    struct parser parser = {.layout = &layouts[0]};
    struct workspace *w = workspace_of(&parser);
    static const uint8_t subjects[][6] = {
        {KIND_LENGTH, ENCODING_BE, 4},
        {0xff, ENCODING_BE, 4},
        {KIND_CRC32, 0xff, 4},
        {KIND_CRC32, ENCODING_BE, 8},
        {KIND_CRC32, ENCODING_BE, 4, 0, 9},
        {KIND_BYTE_SUM, ENCODING_HEX, 200},
    };
    for (size_t i = 0; i < COUNT_OF(subjects); i++)
        facts_note(w->knowledge, TOPIC_CHECKSUM, (struct bytes){subjects[i], sizeof subjects[i]}, 1);
    make_sample(parser.layout, 1);
    assert_int_equal(search_sample(w, false), 0);
    workspace_destroy(w);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_layout_is_learned_from_one_input_and_found_quickly_in_the_next),
        cmocka_unit_test(a_search_in_short_slots_gets_past_the_places_that_it_has_tried),
        cmocka_unit_test(a_long_span_is_scanned_for_only_if_the_target_checks_it),
        cmocka_unit_test(a_checksum_that_the_target_ignores_is_left_out),
        cmocka_unit_test(compressed_data_has_none),
        cmocka_unit_test(malformed_facts_are_ignored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
