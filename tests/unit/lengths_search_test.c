/* Lengths and counts that no resize can prove, and what a search leaves for later ones. */
#include "tests/support/parser_rig.h"

#include <stdlib.h>

#define TEXT(literal) ((struct bytes){(const uint8_t *)(literal), sizeof(literal) - 1})

struct expected {
    uint32_t pos, width, start, end;
};

static struct result analyze(struct search *search, struct search_job job)
{
    struct result result;
    struct err err;
    assert_true(search_run(search, &job, &result, &err));
    return result;
}

static struct result analyze_alone(void (*parse)(struct bytes input), struct bytes input)
{
    struct search *search = rig_search(parse);
    struct result result = analyze(search, (struct search_job){.input = input});
    search_destroy(search);
    return result;
}

static void assert_fields(const struct result *result, const struct expected *fields, size_t count)
{
    size_t found = 0;
    for (const struct relation *r = result->relations; r < result->relations + result->relation_count; r++) {
        if (!relation_has_field(r))
            continue;
        const struct expected *want = &fields[found < count ? found : 0];
        if (found++ >= count || r->pos != want->pos || r->width != want->width || r->start != want->start ||
            r->end != want->end)
            fail_msg("unexpected field at %u, of %u bytes, for [%u, %u)", r->pos, r->width, r->start, r->end);
    }
    assert_int_equal(found, count);
}

static uint32_t be16(struct bytes input, size_t at)
{
    return (uint32_t)input.data[at] << 8 | input.data[at + 1];
}

/* A total size, a key that must have five bytes, and a nonce that must be empty. */
static void parse_command(struct bytes in)
{
    if (CHECK(in.size < 5) || CHECK(in.data[0] != 'C'))
        return;
    if (CHECK(be16(in, 1) != in.size - 3))
        return;
    size_t key = be16(in, 3);
    if (CHECK(key > in.size - 5))
        return;
    if (CHECK(in.size - 5 - key < 3))
        return;
    size_t nonce = be16(in, 6 + key);
    if (CHECK(nonce > in.size - 8 - key))
        return;
    if (CHECK(key != 5))
        return;
    if (CHECK(nonce != 0))
        return;
    (void)CHECK(in.size == 16);
}

static void a_bounds_check_supports_sizes_that_cannot_change(void **unused)
{
    (void)unused;
    static const struct expected fields[] = {{1, 2, 3, 16}, {3, 2, 5, 10}, {11, 2, 13, 13}};
    struct result result = analyze_alone(parse_command, TEXT("C\0\x0d\0\5hello!\0\0end"));
    assert_fields(&result, fields, COUNT_OF(fields));
    assert_true(result.relations[1].flags & RELATION_SUPPORTED);
    result_clear(&result);
}

/* Segments of 0xff, a type and a length that counts itself. Each type has one size, and nothing looks whether
 * a segment fits. After type 'Z' come other bytes, up to the next 0xff. */
static void parse_segments(struct bytes in)
{
    for (size_t at = 0; CHECK(at + 4 <= in.size);) {
        uint8_t type = in.data[at + 1];
        if (CHECK(in.data[at] != 0xff))
            return;
        if (CHECK(be16(in, at + 2) != (type == 'Z' ? 9U : 2U + 3 * (type & 15U) + (type & 1))))
            return;
        for (at += 2 + be16(in, at + 2); type == 'Z' && at < in.size && in.data[at] != 0xff;)
            at++;
    }
    (void)CHECK(in.size > 0);
}

static struct bytes make_segments(const char *types, uint8_t *data, struct expected *fields)
{
    uint32_t size = 0;
    for (; *types; types++) {
        uint32_t length = *types == 'Z' ? 9U : 2U + 3 * (*types & 15U) + (*types & 1);
        uint32_t end = size + 2 + length + (*types == 'Z' ? 50 : 0);
        memset(data + size, 'x', end - size);
        memcpy(data + size, (uint8_t[]){0xff, (uint8_t)*types, 0, (uint8_t)length}, 4);
        *fields++ = (struct expected){size + 2, 2, size + 2, size + 2 + length};
        size = end;
    }
    return (struct bytes){data, size};
}

static void assert_places(const struct result *result, const struct expected *fields, size_t count)
{
    assert_int_equal(relations_count_fields(result->relations, result->relation_count), count);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(result->relations[i].pos, fields[i].pos);
        assert_int_equal(result->relations[i].width, fields[i].width);
    }
}

static void a_chain_supports_its_members_and_those_apart_from_it(void **unused)
{
    (void)unused;
    uint8_t data[512];
    struct expected fields[9];
    struct result result = analyze_alone(parse_segments, make_segments("FKGMHJZZZ", data, fields));
    assert_places(&result, fields, COUNT_OF(fields));
    result_clear(&result);
}

static void what_one_search_learns_serves_another(void **unused)
{
    (void)unused;
    uint8_t data[512];
    struct expected fields[7];
    struct result first = analyze_alone(parse_segments, make_segments("FKGMHJZ", data, fields));
    struct search_job job = {.input = make_segments("KF", data, fields)};
    struct result ignorant = analyze_alone(parse_segments, job.input);
    assert_int_equal(ignorant.relation_count, 0);

    job.knowledge = (struct bytes){first.knowledge, first.knowledge_size};
    struct search *search = rig_search(parse_segments);
    struct result taught = analyze(search, job);
    assert_places(&taught, fields, 2);
    /* Once known, a fact is no news. */
    struct result again = analyze(search, job);
    assert_int_equal(again.knowledge_size, 0);
    search_destroy(search);
    result_clear(&first);
    result_clear(&ignorant);
    result_clear(&taught);
    result_clear(&again);
}

/* A count of words that each end with a space, and then an end mark. */
static void parse_words(struct bytes in)
{
    if (CHECK(in.size < 2) || CHECK(in.data[0] != 'W'))
        return;
    size_t at = 2;
    for (unsigned left = in.data[1]; CHECK(left > 0); left--) {
        while (at < in.size && in.data[at] != ' ')
            at++;
        if (CHECK(at++ >= in.size))
            return;
    }
    if (CHECK(at + 1 != in.size))
        return;
    (void)CHECK(in.data[at] == '.');
}

static void records_without_lengths_are_counted(void **unused)
{
    (void)unused;
    static const struct expected count = {1, 1, 2, 20};
    static const uint32_t ends[] = {6, 12, 15, 20};
    struct result result = analyze_alone(parse_words, TEXT("W\4one three at four ."));
    assert_fields(&result, &count, 1);
    assert_true(relation_counts_records(result.relations));
    assert_int_equal(result.relation_count, 1 + COUNT_OF(ends));
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        assert_int_equal(result.relations[1 + i].end, ends[i]);
    result_clear(&result);
}

/* Six numbers, whose sum is the size of the rest. */
static void parse_sum(struct bytes in)
{
    size_t sum = 0;
    if (CHECK(in.size < 7))
        return;
    for (size_t i = 1; i < 7; i++)
        sum += in.data[i];
    if (CHECK(sum != in.size - 7))
        return;
    (void)CHECK(in.data[0] == 'S');
}

static void no_span_is_given_to_one_number_of_a_sum(void **unused)
{
    (void)unused;
    struct result result = analyze_alone(parse_sum, TEXT("S\0\0\0\0\0\x0a"
                                                         "abcdefghij"));
    assert_int_equal(result.relation_count, 0);
    result_clear(&result);
}

static struct search_job job_after(struct bytes input, struct bytes relative, const struct result *result)
{
    return (struct search_job){.input = input,
                               .relative = {relative, result->relations, result->relation_count},
                               .relative_memo = {result->memo, result->memo_size}};
}

static void a_byte_that_was_skipped_is_not_ruled_out(void **unused)
{
    (void)unused;
    struct bytes parent = TEXT("W\4one three at four .");
    struct bytes child = TEXT("W\4one three at fear .");
    struct search *search = rig_search(parse_words);
    struct result cut_short = analyze(search, (struct search_job){.input = parent, .budget_executions = 6});
    struct result quick = analyze(search, job_after(child, parent, &cut_short));
    assert_int_equal(quick.relation_count, 0);
    assert_false(quick.complete);
    struct result thorough = analyze(search, job_after(child, child, &quick));
    assert_true(thorough.complete);
    assert_fields(&thorough, &(struct expected){1, 1, 2, 20}, 1);
    search_destroy(search);
    result_clear(&cut_short);
    result_clear(&quick);
    result_clear(&thorough);
}

static atomic_bool cancelled;

/* As a signal would, while the first stage is at its arithmetic. */
static bool run_until_cancelled(void *context, struct bytes input, struct trace *trace, struct err *err)
{
    if (cancelled)
        return err_set(err, "cancelled after %zu bytes", input.size);
    cancelled = rig.runs == 3;
    return rig_run(context, input, trace, err);
}

static void arithmetic_notices_a_cancellation(void **unused)
{
    (void)unused;
    struct err err;
    struct result result;
    uint8_t *data = calloc(MAX_INPUT_BYTES, 1);
    rig.parse = parse_words;
    rig.runs = 0;
    struct search *search =
        search_create((struct executor){run_until_cancelled, rig_runs, NULL, RIG_EDGES, &cancelled, NULL},
                      (struct search_settings){0}, &err);
    assert_false(search_run(search, &(struct search_job){.input = {data, MAX_INPUT_BYTES}}, &result, &err));
    /* It asked with a token input, rather than going on to its next probe. */
    assert_string_equal(err.message, "cancelled after 1 bytes");
    search_destroy(search);
    free(data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bounds_check_supports_sizes_that_cannot_change),
        cmocka_unit_test(a_chain_supports_its_members_and_those_apart_from_it),
        cmocka_unit_test(what_one_search_learns_serves_another),
        cmocka_unit_test(records_without_lengths_are_counted),
        cmocka_unit_test(no_span_is_given_to_one_number_of_a_sum),
        cmocka_unit_test(a_byte_that_was_skipped_is_not_ruled_out),
        cmocka_unit_test(arithmetic_notices_a_cancellation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
