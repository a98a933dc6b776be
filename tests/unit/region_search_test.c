/* The search for regions, and for sizes that add up, on parsers that run in this process.
 * tests/system/test_discovery.py has each codec on an instrumented target. */
#include "tests/support/unit.h"

#include <stdio.h>
#include <string.h>
#include <zlib.h>

#include "analyzer/search/search.h"
#include "proto/codec.h"
#include "proto/region.h"

enum { EDGES = 256, EDGES_PER_STEP = 6, ROOM = 1 << 12, MAX_LAYERS = 5, PARTS = 5, HEADER = 5 };

/* A layer is 'L', the 16-bit sizes of a stream and of its decoded bytes, and the stream. Within the layers
 * are a count, rows of a name, a colon and a LEB128 size, and the parts, each of which begins with 'P'. */
struct parser {
    enum relation_kind codecs[MAX_LAYERS];
    unsigned layers;
    bool skips_streams;
    uint64_t runs;
    size_t steps; /* passed by this run */
    uint32_t edges[EDGES];
    uint8_t hits[EDGES];
};

static bool passes(struct parser *parser, bool check)
{
    parser->steps += check;
    return check;
}

static void parse_parts(struct parser *parser, struct bytes in)
{
    uint64_t sizes[2 * PARTS] = {0};
    if (!passes(parser, in.size > 1 && in.data[0] <= COUNT_OF(sizes)))
        return;
    size_t at = 1;
    for (size_t i = 0; i < in.data[0]; i++) {
        while (at < in.size && in.data[at] >= 'a' && in.data[at] <= 'z')
            at++;
        if (at + 1 >= in.size || in.data[at++] != ':')
            return;
        unsigned width = encoding_width_at(ENCODING_LEB128, bytes_slice(in, at, in.size));
        if (!width || !encoding_read(ENCODING_LEB128, bytes_slice(in, at, at + width), &sizes[i]))
            return;
        at += width;
    }
    parser->steps++;
    for (size_t i = 0; i < in.data[0]; at += sizes[i++])
        if (!sizes[i] || sizes[i] > in.size - at || in.data[at] != 'P')
            return;
    passes(parser, at == in.size);
}

static void parse(struct parser *parser, struct bytes in)
{
    static uint8_t decoded[MAX_LAYERS][ROOM];
    for (unsigned i = 0; i < parser->layers; i++) {
        struct decoding decoding;
        if (!passes(parser, in.size > HEADER && in.data[0] == 'L') ||
            !passes(parser, (size_t)(in.data[1] << 8 | in.data[2]) == in.size - HEADER) ||
            parser->skips_streams ||
            !passes(parser, codec_decode(parser->codecs[i], bytes_slice(in, HEADER, in.size), decoded[i],
                                         ROOM, &decoding) &&
                                decoding.consumed == in.size - HEADER) ||
            !passes(parser, (size_t)(in.data[3] << 8 | in.data[4]) == decoding.size))
            return;
        in = (struct bytes){decoded[i], decoding.size};
    }
    parse_parts(parser, in);
}

static bool run_parser(void *context, struct bytes input, struct trace *trace, struct err *err)
{
    (void)err;
    struct parser *parser = context;
    parser->runs++;
    parser->steps = 1;
    parse(parser, input);
    *trace = (struct trace){.edges = parser->edges, .hits = parser->hits};
    for (; trace->edge_count < parser->steps * EDGES_PER_STEP; trace->edge_count++) {
        parser->edges[trace->edge_count] = (uint32_t)trace->edge_count;
        parser->hits[trace->edge_count] = 1;
    }
    return true;
}

static uint64_t count_runs(const void *context)
{
    return ((const struct parser *)context)->runs;
}

struct sample {
    uint8_t data[ROOM];
    size_t size;
    struct relation parts[PARTS]; /* within the innermost layer */
};

static void add_layer(struct sample *sample, enum relation_kind codec)
{
    uint8_t plain[ROOM];
    memcpy(plain, sample->data, sample->size);
    uLongf size = ROOM - HEADER;
    if (codec == KIND_ZLIB)
        assert_int_equal(compress(sample->data + HEADER, &size, plain, sample->size), Z_OK);
    else
        size = codec_encode(codec, (struct bytes){plain, sample->size}, sample->data + HEADER, size);
    sample->data[0] = 'L';
    encoding_write(ENCODING_BE, size, sample->data + 1, 2);
    encoding_write(ENCODING_BE, sample->size, sample->data + 3, 2);
    sample->size = HEADER + size;
}

static struct bytes make_sample(struct sample *sample, const struct parser *parser, uint32_t last_size)
{
    static const char *const names[PARTS] = {"one", "second", "iii", "fourth", "last"};
    const uint32_t sizes[PARTS] = {21, 150, 9, 33, last_size};
    *sample = (struct sample){.data = {PARTS}, .size = 1};
    for (size_t i = 0; i < PARTS; i++) {
        sample->size += (size_t)sprintf((char *)sample->data + sample->size, "%s:", names[i]);
        uint8_t width = (uint8_t)encoding_width_for(ENCODING_LEB128, sizes[i]);
        sample->parts[i] = (struct relation){.pos = (uint32_t)sample->size, .width = width};
        encoding_write(ENCODING_LEB128, sizes[i], sample->data + sample->size, width);
        sample->size += width;
    }
    for (size_t i = 0; i < PARTS; i++) {
        sample->parts[i].start = (uint32_t)sample->size;
        memset(sample->data + sample->size, 0xe0 + (int)i, sizes[i]);
        sample->data[sample->size] = 'P';
        sample->parts[i].end = (uint32_t)(sample->size += sizes[i]);
    }
    for (unsigned i = parser->layers; i-- > 0;)
        add_layer(sample, parser->codecs[i]);
    return (struct bytes){sample->data, sample->size};
}

static struct sample parent, child;

static struct result search_once(struct parser *parser, struct search_job job)
{
    struct err err;
    struct result result;
    struct search *search =
        search_create((struct executor){run_parser, count_runs, parser, EDGES, NULL, NULL},
                      (struct search_settings){0}, &err);
    assert_true(search_run(search, &job, &result, &err));
    search_destroy(search);
    return result;
}

static size_t count_of_kind(const struct result *result, enum relation_kind kind)
{
    size_t count = 0;
    for (size_t i = 0; i < result->relation_count; i++)
        count += result->relations[i].kind == kind;
    return count;
}

static void assert_has_parts(const struct result *result, const struct sample *sample, uint8_t region)
{
    size_t found = 0;
    for (const struct relation *want = sample->parts; want < sample->parts + PARTS; want++)
        for (const struct relation *r = result->relations; r < result->relations + result->relation_count;
             r++)
            found += r->kind == KIND_LENGTH && r->region == region && r->pos == want->pos &&
                     r->width == want->width && r->start == want->start && r->end == want->end;
    assert_int_equal(found, PARTS);
}

static void finds_sizes_that_add_up(void **state)
{
    (void)state;
    struct parser parser = {.layers = 0};
    struct result result =
        search_once(&parser, (struct search_job){.input = make_sample(&parent, &parser, 40)});
    assert_has_parts(&result, &parent, 0);
    assert_int_equal(count_of_kind(&result, KIND_LENGTH), PARTS);
    assert_int_equal(count_of_kind(&result, KIND_ROWS), PARTS);
    assert_int_equal(count_of_kind(&result, KIND_COUNT), 1);
    result_clear(&result);
}

static void searches_a_region_within_a_region(void **state)
{
    (void)state;
    struct parser parser = {{KIND_BASE64, KIND_ZLIB}, .layers = 2};
    struct bytes input = make_sample(&parent, &parser, 40);
    struct result result = search_once(&parser, (struct search_job){.input = input});
    assert_has_parts(&result, &parent, 2);
    assert_int_equal(count_of_kind(&result, KIND_LENGTH), PARTS + 2 * parser.layers);

    /* What it found is enough to resize a part. */
    static struct relation relations[MAX_RELATIONS];
    struct draft *draft = draft_create();
    struct annotated opened = {input, result.relations, result.relation_count};
    assert_true(region_open(draft, opened, 1, relations, &opened));
    assert_true(region_open(draft, opened, 2, relations, &opened));
    size_t at = draft->size - 1;
    memset(draft_insert(draft, at, 200, draft_enclosing(draft, at, at + 1, INTO_INPUT)), 'x', 200);
    assert_int_equal(draft_write(draft), 0);
    struct trace whole;
    struct trace resized;
    run_parser(&parser, input, &whole, NULL);
    run_parser(&parser, draft_bytes(draft), &resized, NULL);
    assert_int_equal(resized.edge_count, whole.edge_count);
    draft_destroy(draft);
    result_clear(&result);
}

static void stops_at_the_greatest_depth(void **state)
{
    (void)state;
    struct parser parser = {{KIND_ZLIB, KIND_BASE64, KIND_ZLIB, KIND_BASE64, KIND_ZLIB},
                            .layers = MAX_LAYERS};
    struct result result =
        search_once(&parser, (struct search_job){.input = make_sample(&parent, &parser, 40)});
    assert_int_equal(count_of_kind(&result, KIND_ZLIB) + count_of_kind(&result, KIND_BASE64),
                     MAX_REGION_DEPTH);
    result_clear(&result);
}

static void a_stream_that_is_not_decoded_is_no_region(void **state)
{
    (void)state;
    for (enum relation_kind codec = KIND_ZLIB; codec <= KIND_BASE64; codec++) {
        struct parser parser = {{codec}, .layers = 1, .skips_streams = true};
        struct result result =
            search_once(&parser, (struct search_job){.input = make_sample(&parent, &parser, 40)});
        assert_int_equal(count_of_kind(&result, codec), 0);
        result_clear(&result);
    }
}

static void a_child_inherits_what_is_inside(void **state)
{
    (void)state;
    struct parser parser = {{KIND_ZLIB}, .layers = 1};
    struct bytes input = make_sample(&parent, &parser, 40);
    struct result first = search_once(&parser, (struct search_job){.input = input});
    struct result second =
        search_once(&parser, (struct search_job){.input = make_sample(&child, &parser, 55),
                                                 .relative = {input, first.relations, first.relation_count},
                                                 .relative_memo = {first.memo, first.memo_size}});
    assert_has_parts(&second, &child, 1);
    assert_int_equal(second.relation_count, first.relation_count);
    assert_in_range(second.executions, 1, first.executions / 4);
    result_clear(&first);
    result_clear(&second);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_sizes_that_add_up),
        cmocka_unit_test(searches_a_region_within_a_region),
        cmocka_unit_test(stops_at_the_greatest_depth),
        cmocka_unit_test(a_stream_that_is_not_decoded_is_no_region),
        cmocka_unit_test(a_child_inherits_what_is_inside),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
