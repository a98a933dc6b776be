/* The search's budgets, inheritance and resistance to noise, on a parser that runs in this process.
 * tests/system/test_discovery.py has its recall and precision on real instrumented targets. */
#include "tests/support/unit.h"

#include <stdlib.h>
#include <string.h>

#include "analyzer/search/search.h"
#include "proto/rng.h"

enum { EDGES = 128, MAX_TEST_INPUT = 1 << 17, HEADER = 3 };
enum edge { ENTERED = 1, RECORD, BAD_RECORD, HAS_NOTE, BAD_NOTE, NOTE_WORK = 10, WORK = 30, FLICKER = 100 };

/* The format: a flag byte, a record count in two, and that many of 'R', a 16-bit length and content. With the
 * flag 'N' a note follows, a one-byte length and content, which must end the input. Otherwise the rest is
 * ignored. */
struct parser {
    bool flickers, has_no_fields;
    enum outcome on_bad_record;
    uint64_t fails_after; /* runs; 0 for never */
    uint64_t runs;
    struct rng rng;
    uint8_t map[EDGES];
    uint32_t edges[EDGES];
    uint8_t hits[EDGES];
};

static void hit_many(struct parser *parser, unsigned first, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        parser->map[first + i]++;
}

static enum outcome parse(struct parser *parser, struct bytes in)
{
    size_t at = HEADER;
    for (unsigned left = in.size < HEADER ? 1 : (unsigned)in.data[1] << 8 | in.data[2]; left > 0; left--) {
        if (at + 3 > in.size || in.data[at] != 'R' ||
            (at += 3 + (in.data[at + 1] << 8 | in.data[at + 2])) > in.size) {
            parser->map[BAD_RECORD]++;
            return in.size > 1 ? parser->on_bad_record : OUTCOME_OK;
        }
        parser->map[RECORD] += parser->map[RECORD] < UINT8_MAX;
    }
    hit_many(parser, WORK, 20);
    if (in.data[0] == 'N') {
        bool fits = at < in.size && at + 1 + in.data[at] == in.size;
        hit_many(parser, fits ? NOTE_WORK : BAD_NOTE, fits ? 10 : 1);
    }
    return OUTCOME_OK;
}

static bool run_parser(void *context, struct bytes input, struct trace *trace, struct err *err)
{
    struct parser *parser = context;
    if (++parser->runs == parser->fails_after)
        return err_set(err, "the target is gone");
    memset(parser->map, 0, sizeof parser->map);
    parser->map[ENTERED] = 1;
    *trace = (struct trace){.edges = parser->edges, .hits = parser->hits};
    for (size_t i = 0; parser->has_no_fields && i < input.size; i++)
        parser->map[WORK + input.data[i] % 64] = 1;
    if (!parser->has_no_fields)
        trace->outcome = parse(parser, input);
    for (unsigned i = 0; parser->flickers && i < 16; i++)
        parser->map[FLICKER + i] = !rng_one_in(&parser->rng, 2 + i * i);
    for (uint32_t edge = 0; edge < EDGES; edge++)
        if (parser->map[edge]) {
            parser->edges[trace->edge_count] = edge;
            parser->hits[trace->edge_count++] = parser->map[edge];
        }
    return true;
}

static uint64_t count_runs(const void *context)
{
    return ((const struct parser *)context)->runs;
}

static struct search *search_of(struct parser *parser, struct search_settings settings)
{
    struct err err;
    struct search *search =
        search_create((struct executor){run_parser, count_runs, parser, EDGES, NULL, NULL}, settings, &err);
    assert_non_null(search);
    return search;
}

struct sample {
    uint8_t data[MAX_TEST_INPUT];
    size_t size;
    struct relation fields[1024]; /* the records', then the note's */
    size_t records;
};

static struct sample parent, child;

static void make_sample(struct sample *sample, uint64_t seed, size_t records, uint32_t largest)
{
    struct rng rng = {seed};
    *sample = (struct sample){
        .data = {'-', (uint8_t)(records >> 8), (uint8_t)records}, .size = HEADER, .records = records};
    for (size_t i = 0; i <= records; i++) {
        bool is_note = i == records;
        uint32_t size = 4 + rng_below(&rng, is_note ? 20 : largest);
        uint8_t width = is_note ? 1 : 2;
        if (!is_note)
            sample->data[sample->size++] = 'R';
        uint32_t pos = (uint32_t)sample->size;
        encoding_write(ENCODING_BE, size, sample->data + pos, width);
        sample->fields[i] = (struct relation){
            .pos = pos, .start = pos + width, .end = pos + width + size, .width = width, .unit = 1};
        for (sample->size += width; sample->size < sample->fields[i].end;)
            sample->data[sample->size++] = (uint8_t)rng_next(&rng);
    }
}

static struct bytes bytes_of(const struct sample *sample)
{
    return (struct bytes){sample->data, sample->size};
}

static bool reports(const struct result *result, const struct relation *want)
{
    for (const struct relation *r = result->relations; r < result->relations + result->relation_count; r++)
        if (r->pos == want->pos && r->width == want->width && r->start == want->start && r->end == want->end)
            return true;
    return false;
}

static bool is_count_of(const struct relation *r, const struct sample *sample)
{
    return relation_counts_records(r) && r->pos == 1 && r->width == 2 && r->start == HEADER &&
           r->end == sample->fields[sample->records - 1].end;
}

/* Exactly the first `field_count` lengths, and perhaps the count. */
static void assert_exactly(const struct result *result, const struct sample *sample, size_t field_count)
{
    for (size_t i = 0; i < field_count; i++)
        if (!reports(result, &sample->fields[i]))
            fail_msg("missed the field at %u", sample->fields[i].pos);
    for (const struct relation *r = result->relations; r < result->relations + result->relation_count; r++) {
        bool is_true = is_count_of(r, sample) || !relation_has_field(r);
        for (size_t i = 0; i < field_count; i++)
            is_true |= r->pos == sample->fields[i].pos;
        if (!is_true)
            fail_msg("invented a field at %u, for [%u, %u)", r->pos, r->start, r->end);
    }
}

/* Analyzes `input`, starting from `*result` if `relative` is given, and replaces *result. */
static void analyze(struct search *search, const struct sample *input, const struct sample *relative,
                    uint64_t budget, struct result *result)
{
    struct result earlier = *result;
    struct search_job job = {.input = bytes_of(input), .budget_executions = budget};
    if (relative) {
        job.relative = (struct annotated){bytes_of(relative), earlier.relations, earlier.relation_count};
        job.relative_memo = (struct bytes){earlier.memo, earlier.memo_size};
    }
    struct err err;
    assert_true(search_run(search, &job, result, &err));
    result_clear(&earlier);
}

static void noise_crashes_and_hangs_mislead_nothing(void **unused)
{
    (void)unused;
    for (uint64_t seed = 0; seed < 30; seed++) {
        struct parser parser = {.flickers = seed % 2, .on_bad_record = seed % 3, .rng = {seed}};
        struct search *search = search_of(&parser, (struct search_settings){0});
        struct result result = {0};
        make_sample(&parent, seed, 5, 60);
        parent.data[0] = 'N';
        analyze(search, &parent, NULL, 0, &result);
        assert_exactly(&result, &parent, 6);
        assert_true(result.complete);
        assert_true(is_count_of(result.relations, &parent));
        assert_int_equal(result.executions, parser.runs);
        result_clear(&result);
        search_destroy(search);
    }
}

static void a_search_cut_short_goes_on_elsewhere(void **unused)
{
    (void)unused;
    make_sample(&parent, 1, 6, 60);
    parent.data[0] = 'N';
    for (enum search_method method = SEARCH_DEFAULT; method <= SEARCH_PAPER; method++) {
        struct parser parser = {0};
        struct result result = {0};
        unsigned turns = 0;
        for (; !result.complete; turns++) {
            assert_in_range(turns, 0, 200);
            struct search *search = search_of(&parser, (struct search_settings){.method = method});
            /* A coordinator, too, gives an input more with each turn. */
            analyze(search, &parent, turns ? &parent : NULL, 50 + 5 * turns, &result);
            assert_in_range(result.executions, 1, 50 + 5 * turns);
            search_destroy(search);
        }
        assert_true(turns > 1);
        if (method == SEARCH_DEFAULT)
            assert_exactly(&result, &parent, 7);
        assert_true(reports(&result, &parent.fields[6]));
        result_clear(&result);
    }
}

static void a_child_costs_little_and_gains_what_it_makes_reachable(void **unused)
{
    (void)unused;
    struct parser parser = {0};
    struct search *search = search_of(&parser, (struct search_settings){0});
    struct result result = {0};
    make_sample(&parent, 2, 20, 60);
    analyze(search, &parent, NULL, 0, &result);
    assert_exactly(&result, &parent, 20);
    /* Many dull generations first, so that the search has backed off. */
    uint64_t runs_before = parser.runs;
    for (uint32_t generation = 0; generation < 300; generation++) {
        child = parent;
        child.data[child.fields[generation % 20].start]++;
        analyze(search, &child, &parent, 0, &result);
        assert_exactly(&result, &child, 20);
        parent = child;
    }
    assert_in_range((parser.runs - runs_before) / 300, 2, 12);
    child.data[0] = 'N';
    analyze(search, &child, &parent, 0, &result);
    assert_exactly(&result, &child, 21);
    /* And loses it again when it is no longer read. */
    analyze(search, &parent, &child, 0, &result);
    assert_exactly(&result, &parent, 20);
    result_clear(&result);
    search_destroy(search);
}

static void an_error_is_not_handed_down_for_ever(void **unused)
{
    (void)unused;
    make_sample(&parent, 3, 6, 60);
    parent.data[parent.fields[1].start] = 2;
    uint32_t tag = parent.fields[1].pos - 1;
    const struct relation errors[] = {
        {.pos = parent.fields[1].start,
         .start = parent.fields[1].start + 1,
         .end = parent.fields[1].start + 3,
         .width = 1,
         .unit = 1},
        {.pos = tag,
         .start = parent.fields[4].start + 1 - 'R',
         .end = parent.fields[4].start + 1,
         .width = 1,
         .unit = 1},
    };
    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        struct parser parser = {0};
        struct search *search = search_of(&parser, (struct search_settings){0});
        struct result result = {.relations = malloc(7 * sizeof(struct relation)), .relation_count = 7};
        assert_true(relation_holds(&errors[i], bytes_of(&parent)));
        memcpy(result.relations, parent.fields, 6 * sizeof(struct relation));
        result.relations[6] = errors[i];
        for (unsigned generation = 0; reports(&result, &errors[i]); generation++) {
            assert_in_range(generation, 0, 60);
            child = parent;
            child.data[child.size - 1]++;
            analyze(search, &child, &parent, 0, &result);
            parent = child;
        }
        assert_exactly(&result, &parent, 6);
        result_clear(&result);
        search_destroy(search);
    }
}

static void a_new_build_is_verified_cheaply(void **unused)
{
    (void)unused;
    struct parser parser = {0};
    struct search *search = search_of(&parser, (struct search_settings){0});
    struct result old = {0};
    make_sample(&parent, 4, 20, 60);
    analyze(search, &parent, NULL, 0, &old);
    search_destroy(search);
    const struct search_job job = {.input = bytes_of(&parent),
                                   .relative = {bytes_of(&parent), old.relations, old.relation_count},
                                   .relative_memo = {old.memo, old.memo_size},
                                   .relative_from_other_build = true};
    for (int lost_its_fields = 0; lost_its_fields <= 1; lost_its_fields++) {
        parser.has_no_fields = lost_its_fields;
        search = search_of(&parser, (struct search_settings){0});
        struct result result;
        struct err err;
        assert_true(search_run(search, &job, &result, &err));
        assert_exactly(&result, &parent, lost_its_fields ? 0 : 20);
        assert_true(lost_its_fields || result.executions < old.executions / 3);
        result_clear(&result);
        search_destroy(search);
    }
    result_clear(&old);
}

static void a_target_with_nothing_to_learn_is_only_sampled(void **unused)
{
    (void)unused;
    struct parser parser = {.has_no_fields = true};
    struct search *search = search_of(&parser, (struct search_settings){0});
    struct result result = {0};
    uint64_t first = 0;
    uint64_t late = 0;
    for (uint64_t seed = 0; seed < 800; seed++) {
        make_sample(&parent, seed, 2, 30);
        analyze(search, &parent, NULL, 0, &result);
        assert_exactly(&result, &parent, 0);
        first = seed == 0 ? result.executions : first;
        late += seed >= 400 ? result.executions : 0;
    }
    assert_in_range(late / 400, 5, first / 8);
    result_clear(&result);
    search_destroy(search);
}

static void a_large_input_needs_few_runs(void **unused)
{
    (void)unused;
    struct parser parser = {0};
    struct search *search = search_of(&parser, (struct search_settings){0});
    struct result result = {0};
    make_sample(&parent, 5, 600, 100);
    analyze(search, &parent, NULL, 1500, &result);
    assert_exactly(&result, &parent, 600);
    result_clear(&result);
    search_destroy(search);
}

static void the_users_threshold_is_obeyed(void **unused)
{
    (void)unused;
    struct parser parser = {0};
    struct search *search = search_of(&parser, (struct search_settings){.loss_threshold = 0.6});
    struct result result = {0};
    make_sample(&parent, 6, 4, 60);
    parent.data[0] = 'N';
    analyze(search, &parent, NULL, 0, &result);
    assert_true(reports(&result, &parent.fields[0]));
    assert_false(reports(&result, &parent.fields[4])); /* the note is worth a third of the edges */
    result_clear(&result);
    search_destroy(search);
}

static void damaged_memos_and_lost_targets_are_survived(void **unused)
{
    (void)unused;
    struct parser parser = {0};
    struct search *search = search_of(&parser, (struct search_settings){0});
    struct result result = {0};
    struct rng rng = {1};
    make_sample(&parent, 7, 4, 30);
    analyze(search, &parent, NULL, 0, &result);
    for (int turn = 0; turn < 200; turn++) {
        result.memo[rng_below(&rng, (uint32_t)result.memo_size)] = (uint8_t)rng_next(&rng);
        result.memo_size -= rng_below(&rng, 2);
        analyze(search, &parent, &parent, 0, &result);
        assert_exactly(&result, &parent, 4);
    }
    result_clear(&result);
    parser.fails_after = parser.runs + 3;
    struct err err;
    assert_false(search_run(search, &(struct search_job){.input = bytes_of(&parent)}, &result, &err));
    assert_string_equal(err.message, "the target is gone");
    search_destroy(search);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_crashes_and_hangs_mislead_nothing),
        cmocka_unit_test(a_search_cut_short_goes_on_elsewhere),
        cmocka_unit_test(a_child_costs_little_and_gains_what_it_makes_reachable),
        cmocka_unit_test(an_error_is_not_handed_down_for_ever),
        cmocka_unit_test(a_new_build_is_verified_cheaply),
        cmocka_unit_test(a_target_with_nothing_to_learn_is_only_sampled),
        cmocka_unit_test(a_large_input_needs_few_runs),
        cmocka_unit_test(the_users_threshold_is_obeyed),
        cmocka_unit_test(damaged_memos_and_lost_targets_are_survived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
