/* Searches an input, with all that another node can send: a relative, its packed relations, its memo, and
 * facts. Then it goes on from the result. The data is a byte of flags, a byte for the budget, those four
 * parts with a byte before each for its size, and the input. */
#include "tests/support/parser_rig.h"

#include <assert.h>

#include "proto/codec.h"
#include "proto/knowledge.h"

enum {
    MAX_SIZE = 256, /* of an input, so that a position is one byte */
    MAX_DEPTH = 3,
    RUNS_PER_BUDGET_UNIT = 4,
    SHORT_SLOT_BYTES = 9,
    DETAILS_BYTES = 14,
    MEMO_COUNT_AT = 6,
};

enum { IS_RESUMED = 1, IS_SEED = 2, IS_AWAITED = 4, IS_FROM_OTHER_BUILD = 8, MENDS_MEMO = 16, IS_PAPER = 32 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void parse_records(struct bytes in, unsigned depth);

static void parse_encoded(enum relation_kind codec, struct bytes in, unsigned depth)
{
    uint8_t plain[MAX_SIZE];
    struct decoding decoding;
    if (CHECK(codec_decode(codec, in, plain, sizeof plain, &decoding)))
        parse_records((struct bytes){plain, decoding.size}, depth);
}

/* A count, and that many rows of an offset and a size. */
static void parse_table(struct bytes in)
{
    if (CHECK(in.size == 0 || 1 + 2U * in.data[0] > in.size))
        return;
    for (const uint8_t *row = in.data + 1; CHECK(row < in.data + 1 + 2 * (size_t)in.data[0]); row += 2)
        if (CHECK((size_t)row[0] + row[1] >= in.size) || CHECK(in.data[row[0]] != '<') ||
            CHECK(in.data[row[0] + row[1]] != '>'))
            return;
}

static bool sums_to_zero(struct bytes in)
{
    uint8_t sum = 0;
    for (size_t i = 0; i < in.size; i++)
        sum += in.data[i];
    return sum == 0;
}

/* Each record is a tag, a 16-bit length and content. */
static void parse_records(struct bytes in, unsigned depth)
{
    for (size_t at = 0, end = 0; CHECK(at + 3 <= in.size && depth < MAX_DEPTH); at = end) {
        end = at + 3 + ((size_t)in.data[at + 1] << 8 | in.data[at + 2]);
        if (CHECK(end > in.size))
            return;
        struct bytes content = bytes_slice(in, at + 3, end);
        if (CHECK(in.data[at] == 'N'))
            parse_records(content, depth + 1);
        else if (CHECK(in.data[at] == 'B'))
            parse_encoded(KIND_BASE64, content, depth + 1);
        else if (CHECK(in.data[at] == 'Z'))
            parse_encoded(KIND_ZLIB, content, depth + 1);
        else if (CHECK(in.data[at] == 'T'))
            parse_table(content);
        else if (CHECK(in.data[at] == 'S' ? !sums_to_zero(content) : in.data[at] != 'D'))
            return;
    }
}

static void parse(struct bytes in)
{
    parse_records(in, 0);
}

static struct bytes take(struct bytes *rest, size_t size)
{
    struct bytes taken = bytes_slice(*rest, 0, size < rest->size ? size : rest->size);
    *rest = bytes_slice(*rest, taken.size, rest->size);
    return taken;
}

static uint8_t take_byte(struct bytes *rest)
{
    return rest->size ? take(rest, 1).data[0] : 0;
}

static struct bytes take_part(struct bytes *rest)
{
    return take(rest, take_byte(rest));
}

/* Slots come without their upper bytes, and those that would have the whole list refused are left out. */
static size_t unpack_slots(struct bytes slots, size_t input_size, struct relation *relations)
{
    uint8_t packed[MAX_SIZE / SHORT_SLOT_BYTES * SLOT_BYTES] = {0};
    size_t size = 0;
    size_t count = 0;
    while (slots.size >= SHORT_SLOT_BYTES) {
        bool is_details = slots.data[0] == UINT8_MAX;
        for (size_t i = 0; i < SLOT_BYTES; i++)
            packed[size + i] = (is_details ? i < DETAILS_BYTES : i < 4 || i % 4 == 0) ? take_byte(&slots) : 0;
        if (relations_unpack((struct bytes){packed, size + SLOT_BYTES}, input_size, NULL, &count))
            size += SLOT_BYTES;
    }
    assert(relations_unpack((struct bytes){packed, size}, input_size, relations, &count));
    return count;
}

static struct result run_checked(struct search *search, const struct search_job *job)
{
    struct result result;
    struct err err;
    assert(search_run(search, job, &result, &err));
    assert(result.executions <= job->budget_executions);
    assert(knowledge_is_valid((struct bytes){result.knowledge, result.knowledge_size}));
    for (const struct relation *r = result.relations; r < result.relations + result.relation_count; r++) {
        assert(relation_is_valid(r, job->input.size) && !(r->flags & (RELATION_OPEN | RELATION_OF_DECODED)));
        assert(relation_is_in_region(r) || relation_holds(r, job->input));
    }
    return result;
}

static void search_twice(struct search_job job, enum search_method method)
{
    struct err err;
    rig.parse = parse;
    struct search *search = search_create((struct executor){rig_run, rig_runs, NULL, RIG_EDGES, NULL, NULL},
                                          (struct search_settings){.method = method}, &err);
    assert(search);
    struct result first = run_checked(search, &job);
    job.relative = (struct annotated){job.input, first.relations, first.relation_count};
    job.relative_memo = (struct bytes){first.memo, first.memo_size};
    job.relative_from_other_build = false;
    struct result second = run_checked(search, &job);
    result_clear(&second);
    result_clear(&first);
    search_destroy(search);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes rest = {data, size};
    uint8_t flags = take_byte(&rest);
    struct search_job job = {.budget_executions = 1 + RUNS_PER_BUDGET_UNIT * (uint64_t)take_byte(&rest),
                             .is_seed = flags & IS_SEED,
                             .is_awaited = flags & IS_AWAITED,
                             .relative_from_other_build = flags & IS_FROM_OTHER_BUILD};
    struct bytes relative = take_part(&rest);
    struct bytes slots = take_part(&rest);
    struct bytes memo = take_part(&rest);
    job.knowledge = take_part(&rest);
    job.knowledge.size -= job.knowledge.size % FACT_BYTES;
    job.input = rest;
    if (job.input.size > MAX_SIZE)
        return 0;

    struct relation relations[MAX_SIZE / SHORT_SLOT_BYTES];
    relative = flags & IS_RESUMED ? job.input : relative;
    job.relative = (struct annotated){relative, relations, unpack_slots(slots, relative.size, relations)};
    uint8_t mended[MAX_SIZE] = {0};
    if (memo.size)
        memcpy(mended, memo.data, memo.size);
    encoding_write(ENCODING_LE, job.relative.relation_count, mended + MEMO_COUNT_AT, 4);
    job.relative_memo = flags & MENDS_MEMO ? (struct bytes){mended, memo.size} : memo;
    search_twice(job, flags & IS_PAPER ? SEARCH_PAPER : SEARCH_DEFAULT);
    return 0;
}
