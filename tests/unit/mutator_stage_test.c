/* The mutator as afl-fuzz drives it, with a real database and mailbox. */
#include "common/memory.h"
#include "tests/support/chunks.h"
#include "tests/support/local_rig.h"
#include "worker/mutator/hash.h"
#include "worker/mutator/mutator.h"

static struct chunks chunks, other, walked;

static struct mutator *start_with_limits(const struct rig *rig, uint64_t seed, size_t min_size,
                                         size_t max_size)
{
    struct instance instance = {.name = "one", .min_size = min_size, .max_size = max_size};
    snprintf(instance.local_folder, sizeof instance.local_folder, "%s", rig->folder);
    return mutator_create(&instance, seed);
}

static struct mutator *start(const struct rig *rig)
{
    return start_with_limits(rig, 1, 1, MAX_INPUT_BYTES);
}

struct path {
    char text[128];
};

/* Replaces the file, as trimming does. */
static struct path save(struct rig *rig, const char *name, struct bytes content)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/%s", rig->out, name);
    assert_true(file_replace(path.text, content, 0600, WRITE_CACHED, &rig->err));
    return path;
}

static uint32_t pick(struct rig *rig, struct mutator *mutator, const char *name, struct bytes content)
{
    mutator_begin_pick(mutator, save(rig, name, content).text);
    return mutator_begin_stage(mutator, content);
}

static struct bytes next(struct mutator *mutator)
{
    return mutator_next(mutator, (struct bytes){0});
}

/* Without relations next to no resized mutant would be valid. */
static void assert_resizes_validly(struct mutator *mutator, uint32_t count, size_t size)
{
    uint32_t valid = 0;
    for (uint32_t i = 0; i < count; i++) {
        struct bytes mutant = next(mutator);
        valid += mutant.size != size && chunks_walk(&walked, mutant);
    }
    assert_true(valid > count / 8);
}

static struct note take_note(const struct rig *rig, enum note_kind kind)
{
    struct note note;
    do
        assert_true(mailbox_receive(rig->mailbox, &note));
    while (note.kind != kind);
    assert_string_equal(note.instance, "one");
    return note;
}

static struct report_note stop(const struct rig *rig, struct mutator *mutator)
{
    struct note note;
    while (mailbox_receive(rig->mailbox, &note))
        continue;
    mutator_destroy(mutator);
    return take_note(rig, NOTE_REPORT).report;
}

static void only_the_first_stage_of_a_pick_is_ours(void **state)
{
    struct annotated seed = chunks_build(&chunks, "A(BC)", 9);
    rig_publish(*state, seed);
    struct mutator *mutator = start(*state);
    assert_resizes_validly(mutator, pick(*state, mutator, "seed", seed.input), seed.input.size);
    assert_int_equal(mutator_begin_stage(mutator, seed.input), 0);
    struct report_note report = stop(*state, mutator);
    assert_true(report.lookups == 1 && report.hits == 1 && report.first_pick_hits == 1 && report.leaving);
}

static void a_miss_asks_for_an_analysis(void **state)
{
    struct bytes input = bytes_of_text("unknown");
    struct mutator *mutator = start(*state);
    mutator_add_entry(mutator, save(*state, "entry", input).text, "/no/such/parent");
    assert_int_equal(pick(*state, mutator, "entry", input), 0);
    struct want_note want = take_note(*state, NOTE_WANT).want;
    struct digest digest = digest_of(input);
    assert_true(digest_equal(&want.input, &digest));
    assert_string_equal(want.entry, "entry");
    struct bytes nothing = next(mutator);
    assert_true(nothing.data != NULL && nothing.size == 0);
    struct report_note report = stop(*state, mutator);
    assert_true(report.lookups == 1 && report.hits == 0);
}

static void relations_are_carried_from_the_parent_and_on_to_its_child(void **state)
{
    struct annotated parent = chunks_build(&chunks, "ABC", 20);
    rig_publish(*state, parent);
    struct mutator *mutator = start(*state);
    struct path parent_path = save(*state, "parent", parent.input);
    static const char *const OUTLINES[] = {"ABCD", "ABCDE"};
    for (size_t i = 0; i < COUNT_OF(OUTLINES); i++) {
        struct bytes child = chunks_build(&other, OUTLINES[i], 20).input;
        struct path path = save(*state, OUTLINES[i], child);
        mutator_add_entry(mutator, path.text, parent_path.text);
        assert_resizes_validly(mutator, pick(*state, mutator, OUTLINES[i], child), child.size);
        parent_path = path;
    }
    assert_string_equal(take_note(*state, NOTE_WANT).want.entry, OUTLINES[0]);
    assert_int_equal(stop(*state, mutator).carried, 2);
}

static void a_seeds_deep_result_outweighs_a_quick_one_of_its_grandchild(void **state)
{
    struct mutator *mutator = start(*state);
    struct path path = save(*state, "seed", chunks_build(&chunks, "ABC", 20).input);
    static const char *const OUTLINES[] = {"ABCD", "ABCDE"};
    struct annotated child;
    for (size_t i = 0; i < COUNT_OF(OUTLINES); i++) {
        child = chunks_build(&other, OUTLINES[i], 20);
        child.relation_count = 1;
        rig_publish(*state, child);
        struct path parent_path = path;
        path = save(*state, OUTLINES[i], child.input);
        mutator_add_entry(mutator, path.text, parent_path.text);
        if (i == 0)
            pick(*state, mutator, OUTLINES[i], child.input);
    }
    rig_publish(*state, chunks_build(&chunks, "ABC", 20));
    for (int picks = 0; picks < 2; picks++)
        assert_resizes_validly(mutator, pick(*state, mutator, "ABCDE", child.input), child.input.size);
    mutator_destroy(mutator);
}

static void relations_are_carried_from_the_untrimmed_self(void **state)
{
    struct annotated untrimmed = chunks_build(&chunks, "ABCD", 20);
    struct bytes trimmed = chunks_build(&other, "ABC", 20).input;
    rig_publish(*state, untrimmed);
    struct mutator *mutator = start(*state);
    mutator_begin_pick(mutator, save(*state, "entry", untrimmed.input).text);
    save(*state, "entry", trimmed);
    assert_resizes_validly(mutator, mutator_begin_stage(mutator, trimmed), trimmed.size);
    assert_true(pick(*state, mutator, "entry", trimmed) > 0);
    mutator_destroy(mutator);
}

static void changes_that_earlier_stages_left_in_the_pick_are_ignored(void **state)
{
    struct annotated seed = chunks_build(&chunks, "ABCD", 20);
    rig_publish(*state, seed);
    uint8_t *changed = must_copy(seed.input.data, seed.input.size);
    changed[seed.input.size - 1] ^= 1;
    struct mutator *mutator = start(*state);
    mutator_begin_pick(mutator, save(*state, "entry", seed.input).text);
    uint32_t count = mutator_begin_stage(mutator, (struct bytes){changed, seed.input.size});
    assert_resizes_validly(mutator, count, seed.input.size);
    mutator_destroy(mutator);
    free(changed);
}

static void our_find_is_counted_and_keeps_its_relations(void **state)
{
    struct annotated seed = chunks_build(&chunks, "AB", 9);
    rig_publish(*state, seed);
    struct mutator *mutator = start(*state);
    pick(*state, mutator, "seed", seed.input);
    while (!chunks_walk(&other, next(mutator)) || other.size <= seed.input.size)
        continue;
    assert_memory_equal(mutator_describe(mutator, 200), "op:shiftwork,by:", 16);
    assert_string_equal(mutator_describe(mutator, 12), "op:shiftwork");
    struct bytes find = {other.data, other.size};
    mutator_add_entry(mutator, save(*state, "ours", find).text, NULL);
    next(mutator);
    mutator_add_entry(mutator, save(*state, "havoc", bytes_of_text("x")).text, "seed");
    assert_resizes_validly(mutator, pick(*state, mutator, "ours", find), find.size);
    struct report_note report = stop(*state, mutator);
    assert_true(report.finds == 1 && report.fuzzer_finds == 1);
    uint64_t operator_finds = 0;
    for (size_t i = 0; i < report.operator_count; i++)
        operator_finds += report.operators[i].finds;
    assert_true(operator_finds >= 1);
}

static void an_entry_with_a_new_edge_is_mutated_before_it_is_picked(void **state)
{
    struct annotated found = chunks_build(&chunks, "XYZ", 9);
    rig_publish(*state, found);
    struct mutator *mutator = start(*state);
    struct bytes unknown = bytes_of_text("no relations");
    mutator_add_entry(mutator, save(*state, "id:000006,src:000000", found.input).text, "seed");
    assert_int_equal(pick(*state, mutator, "seed", unknown), 0);

    mutator_add_entry(mutator, save(*state, "id:000007,src:000000,+cov", found.input).text, "seed");
    mutator_add_entry(mutator, save(*state, "id:000008,src:000000,+cov", unknown).text, "seed");
    mutator_add_entry(mutator, "/gone/id:000009,src:000000,+cov", "seed");
    assert_resizes_validly(mutator, pick(*state, mutator, "seed", unknown) - 1, found.input.size);
    assert_non_null(strstr(mutator_describe(mutator, 200), ",from:000007"));
    mutator_destroy(mutator);
}

static void old_entries_have_turns_once_the_recent_ones_are_spent(void **state)
{
    struct mutator *mutator = start(*state);
    struct annotated old = chunks_build(&other, "XYZ", 9), picked = chunks_build(&chunks, "AB", 9);
    rig_publish(*state, old);
    rig_publish(*state, picked);
    mutator_add_entry(mutator, save(*state, "id:000003,orig:old", old.input).text, NULL);
    for (uint32_t left = pick(*state, mutator, "picked", picked.input); left > 0; left--)
        next(mutator);
    assert_non_null(strstr(mutator_describe(mutator, 200), ",from:000003"));
    mutator_destroy(mutator);
}

/* Changes the last byte of the last chunk's content, as one of AFL++'s stages might. */
static bool is_valid_after_change(struct mutator *mutator, struct bytes input)
{
    uint8_t changed[256];
    memcpy(changed, input.data, input.size);
    changed[input.size - 5] ^= 1;
    mutator_repair(mutator, changed, input.size);
    assert_int_not_equal(changed[input.size - 5], input.data[input.size - 5]);
    return chunks_walk(&walked, (struct bytes){changed, input.size});
}

static void checksums_are_repaired_before_and_after_trimming_but_not_during_it(void **state)
{
    struct annotated untrimmed = chunks_build(&chunks, "A(B)CD", 20);
    struct bytes trimmed = chunks_build(&other, "A(B)C", 20).input;
    rig_publish(*state, untrimmed);
    struct mutator *mutator = start(*state);
    assert_false(is_valid_after_change(mutator, untrimmed.input));
    mutator_begin_pick(mutator, save(*state, "entry", untrimmed.input).text);
    assert_true(is_valid_after_change(mutator, untrimmed.input));
    assert_false(is_valid_after_change(mutator, trimmed));
    save(*state, "entry", trimmed);
    assert_true(is_valid_after_change(mutator, trimmed));
    mutator_begin_stage(mutator, trimmed);
    assert_true(is_valid_after_change(mutator, trimmed));
    mutator_destroy(mutator);
}

static void an_analyzers_find_is_passed_on_once_at_the_next_pick(void **state)
{
    struct rig *rig = *state;
    struct bytes find = bytes_of_text("from a probe"), input = bytes_of_text("no relations");
    struct mutator *mutator = start(rig);
    assert_int_equal(pick(rig, mutator, "entry", input), 0);
    assert_true(local_writer_put_find(rig->writer, find, &rig->err) &&
                local_writer_commit(rig->writer, &rig->err));
    assert_int_equal(pick(rig, mutator, "entry", input), 1);
    assert_true(bytes_equal(next(mutator), find));
    assert_string_equal(mutator_describe(mutator, 200), "op:analyzer");
    mutator_add_entry(mutator, save(rig, "find", find).text, "entry");
    assert_int_equal(pick(rig, mutator, "entry", input), 0);
    struct report_note report = stop(rig, mutator);
    assert_true(report.analyzer_executions == 1 && report.analyzer_finds == 1 && report.finds == 0);
}

static void records_of_other_hosts_inputs_are_grafted(void **state)
{
    struct rig *rig = *state;
    struct annotated seed = chunks_build(&chunks, "AB", 9), donor = chunks_build(&other, "(XY)", 30);
    assert_true(local_writer_put_donor(rig->writer, donor.input, rig_pack(donor), &rig->err));
    rig_publish(rig, seed);
    struct mutator *mutator = start(rig);
    bool grafted = false;
    for (int picks = 0; picks < 4; picks++)
        for (uint32_t left = pick(rig, mutator, "seed", seed.input); left > 0; left--)
            grafted |= chunks_walk(&walked, next(mutator)) && strstr(walked.outline, "(XY)");
    assert_true(grafted);
    mutator_destroy(mutator);
}

static uint64_t hash_of_mutants(struct rig *rig, uint64_t seed, struct bytes input)
{
    struct mutator *mutator = start_with_limits(rig, seed, 1, MAX_INPUT_BYTES);
    uint64_t hash = 0;
    for (int round = 0; round < 4; round++)
        for (uint32_t left = pick(rig, mutator, "seed", input); left > 0; left--)
            hash = hash_bytes(hash, next(mutator));
    mutator_destroy(mutator);
    return hash;
}

static void the_same_seed_gives_the_same_mutants(void **state)
{
    struct annotated seed = chunks_build(&chunks, "A(B(C))D", 9);
    rig_publish(*state, seed);
    assert_int_equal(hash_of_mutants(*state, 7, seed.input), hash_of_mutants(*state, 7, seed.input));
    assert_int_not_equal(hash_of_mutants(*state, 7, seed.input), hash_of_mutants(*state, 8, seed.input));
}

static void mutants_keep_to_the_fuzzers_size_limits(void **state)
{
    struct annotated seed = chunks_build(&chunks, "AB", 9);
    rig_publish(*state, seed);
    struct mutator *mutator = start_with_limits(*state, 1, 30, 50);
    for (uint32_t left = pick(*state, mutator, "seed", seed.input); left > 0; left--) {
        size_t size = next(mutator).size;
        assert_true(size == 0 || (size >= 30 && size <= 50));
    }
    mutator_destroy(mutator);
}

static void stale_relations_are_harmless_at_every_size(void **state)
{
    struct annotated stale = chunks_build(&chunks, "A(B)C", 4);
    size_t relation_count = stale.relation_count;
    struct mutator *mutator = start(*state);
    for (uint32_t size = 0; size <= chunks.size; size++) {
        memset(other.data, (int)size, size);
        stale.input = (struct bytes){other.data, size};
        stale.relations = other.relations;
        stale.relation_count = 0;
        for (size_t i = 0; i < relation_count; i++) /* at odd sizes, even those that do not fit */
            if (size % 2 || relation_fits(&chunks.relations[i], size))
                other.relations[stale.relation_count++] = chunks.relations[i];
        rig_publish(*state, stale);
        for (uint32_t left = pick(*state, mutator, "entry", stale.input); left > 0; left--)
            assert_true(next(mutator).size <= MAX_INPUT_BYTES);
    }
    assert_true(stop(*state, mutator).hits > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(only_the_first_stage_of_a_pick_is_ours),
        RIG_TEST(a_miss_asks_for_an_analysis),
        RIG_TEST(relations_are_carried_from_the_parent_and_on_to_its_child),
        RIG_TEST(a_seeds_deep_result_outweighs_a_quick_one_of_its_grandchild),
        RIG_TEST(relations_are_carried_from_the_untrimmed_self),
        RIG_TEST(changes_that_earlier_stages_left_in_the_pick_are_ignored),
        RIG_TEST(our_find_is_counted_and_keeps_its_relations),
        RIG_TEST(an_entry_with_a_new_edge_is_mutated_before_it_is_picked),
        RIG_TEST(old_entries_have_turns_once_the_recent_ones_are_spent),
        RIG_TEST(checksums_are_repaired_before_and_after_trimming_but_not_during_it),
        RIG_TEST(an_analyzers_find_is_passed_on_once_at_the_next_pick),
        RIG_TEST(records_of_other_hosts_inputs_are_grafted),
        RIG_TEST(the_same_seed_gives_the_same_mutants),
        RIG_TEST(mutants_keep_to_the_fuzzers_size_limits),
        RIG_TEST(stale_relations_are_harmless_at_every_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
