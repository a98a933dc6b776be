/* The record of which comparisons have been tried. */
#include "tests/support/unit.h"

#include <stdlib.h>
#include <string.h>

#include "analyzer/search/explore/attempts.h"

static struct comparison comparison_with(uint16_t site, uint32_t value)
{
    struct comparison comparison = {.site = site, .kind = COMPARISON_EQUALITY, .size = sizeof value};
    memcpy(comparison.operands[1], &value, sizeof value);
    return comparison;
}

/* Returns whether it was fresh. */
static bool attempt(struct attempts *attempts, struct comparison comparison, uint64_t start)
{
    struct aim aim = {&comparison, 0};
    attempts_observe(attempts, (struct comparisons){&comparison, 1, start});
    bool is_fresh = attempts_is_fresh(attempts, aim);
    attempts_record(attempts, aim, 1, false);
    return is_fresh;
}

static void new_constants_are_fresh_after_millions_of_values_that_vary(void **state)
{
    (void)state;
    struct attempts *attempts = attempts_create();
    for (uint32_t value = 0; value < 4000000; value++)
        attempt(attempts, comparison_with(0, value), 0);
    unsigned fresh = 0;
    for (uint16_t site = 1; site <= 1000; site++) {
        fresh += attempt(attempts, comparison_with(site, 7), 0);
        assert_false(attempt(attempts, comparison_with(site, 7), 0));
    }
    assert_in_range(fresh, 985, 1000);
    free(attempts);
}

static void a_sites_number_means_nothing_after_another_start(void **state)
{
    (void)state;
    struct attempts *attempts = attempts_create();
    assert_true(attempt(attempts, comparison_with(1, 7), 0));
    assert_false(attempt(attempts, comparison_with(1, 8), 0));
    assert_true(attempt(attempts, comparison_with(1, 9), 1));
    assert_false(attempt(attempts, comparison_with(1, 9), 1));
    free(attempts);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(new_constants_are_fresh_after_millions_of_values_that_vary),
        cmocka_unit_test(a_sites_number_means_nothing_after_another_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
