/* The walk through the small values of live bytes. */
#include <zlib.h>

#include "tests/support/parser_rig.h"

enum { PAYLOAD_BYTES = 12, TYPE_AT = 5, INERT_AT = 9 };

static uint64_t types_seen, inert_values_seen;

/* A payload and its CRC-32. Types 3, 13 and 23 each take a path of their own. */
static void parse(struct bytes input)
{
    uint32_t stored;
    if (CHECK(input.size != PAYLOAD_BYTES + sizeof stored))
        return;
    memcpy(&stored, input.data + PAYLOAD_BYTES, sizeof stored);
    if (CHECK(stored != crc32(0, input.data, PAYLOAD_BYTES)))
        return;
    uint8_t type = input.data[TYPE_AT], inert = input.data[INERT_AT];
    types_seen |= type < 64 ? UINT64_C(1) << type : 0;
    inert_values_seen |= inert < 64 ? UINT64_C(1) << inert : 0;
    if (CHECK(type == 'T'))
        return;
    if (CHECK(type == 3))
        return;
    if (CHECK(type == 13))
        return;
    CHECK(type == 23);
}

static void search_once(bool explores)
{
    uint8_t input[PAYLOAD_BYTES + 4] = "abcdeTghijkl";
    uint32_t crc = (uint32_t)crc32(0, input, PAYLOAD_BYTES);
    memcpy(input + PAYLOAD_BYTES, &crc, sizeof crc);
    struct err err;
    struct result result;
    rig.parse = parse;
    types_seen = inert_values_seen = 0;
    struct search *search = search_create((struct executor){rig_run, rig_runs, NULL, RIG_EDGES, NULL, NULL},
                                          (struct search_settings){.explores = explores}, &err);
    assert_true(search_run(search, &(struct search_job){.input = {input, sizeof input}}, &result, &err));
    assert_true(result.complete && result.relation_count == 1);
    result_clear(&result);
    search_destroy(search);
}

static void a_type_under_a_checksum_is_walked_and_an_inert_byte_is_not(void **unused)
{
    (void)unused;
    const uint64_t cases = 1U << 3 | 1U << 13 | 1U << 23;
    search_once(false);
    assert_int_not_equal(types_seen & cases, cases);
    search_once(true);
    assert_int_equal(types_seen & cases, cases);
    assert_int_not_equal(inert_values_seen & 0xff, 0xff);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_type_under_a_checksum_is_walked_and_an_inert_byte_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
