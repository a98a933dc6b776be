#include "worker/fuzzers/roles/mix.h"

#include <string.h>

#include "common/afl_flags.h"
#include "common/memory.h"
#include "proto/wire/seats.h"

/* Versions of AFL++, as in a description. One that is not known is given none of these flags. */
enum { AFL_HAS_STRATEGIES = 421, AFL_CAN_SKIP_DETERMINISTIC = 421, AFL_HAS_SANITIZER_FLAG = 431 };

#define SEQUENTIAL_ROLE "sequential"
#define SANITIZER_ROLE "sanitizer"

struct variation {
    const char *name;
    const char *schedule, *strategy, *format; /* -p, -P and -a; or NULL */
    bool skips_trimming, is_sequential, has_mopt;
};

/* The shares are those that AFL++'s guide to many cores advises for secondary instances. */
/* clang-format off */
static const struct variation secondaries[] = {
    {"fast",       "fast",    "explore", NULL,     .skips_trimming = true},
    {"explore",    "explore", NULL,      "binary", .skips_trimming = false},
    {"exploit",    "exploit", "exploit", NULL,     .skips_trimming = true},
    {"rare",       "rare",    "explore", "binary", .skips_trimming = true},
    {"coe",        "coe",     NULL,      "text",   .skips_trimming = false},
    {"mopt",       NULL,      NULL,      "binary", .skips_trimming = true, .has_mopt = true},
    {"lin",        "lin",     "explore", "text",   .skips_trimming = false},
    {SEQUENTIAL_ROLE, "fast", NULL,      NULL,     .skips_trimming = true, .is_sequential = true},
    {"quad",       "quad",    "exploit", "text",   .skips_trimming = true},
    {"seek",       "seek",    "explore", NULL,     .skips_trimming = false},
};

/* 4.04c allows a main no other schedules, and a main never trims. */
static const struct variation mains[] = {
    {"main",         NULL,      NULL,      NULL, .skips_trimming = false},
    {"main-fast",    "fast",    "explore", NULL, .skips_trimming = false},
    {"main-exploit", "explore", "exploit", NULL, .skips_trimming = false},
};
/* clang-format on */

static struct fuzzer_role varied_role(const struct target_description *target,
                                      const struct variation *variation)
{
    struct fuzzer_role role = role_create(variation->name, target);
    if (variation->schedule)
        role_offer_flag(&role, 'p', variation->schedule);
    if (variation->strategy && target->afl_version >= AFL_HAS_STRATEGIES)
        role_offer_flag(&role, 'P', variation->strategy);
    if (variation->format && target->afl_version >= AFL_HAS_STRATEGIES)
        role_offer_flag(&role, 'a', variation->format);
    if (variation->is_sequential)
        role_offer_flag(&role, 'Z', NULL);
    if (variation->has_mopt && !target_has_switch(target, "AFL_CUSTOM_MUTATOR_ONLY"))
        role_offer_flag(&role, 'L', "-1"); /* the one value that leaves custom mutators running */
    if (variation->skips_trimming)
        words_add(&role.variables, must_format("AFL_DISABLE_TRIM=1"));
    return role;
}

static struct fuzzer_role cmplog_role(const struct mix_plan *plan, const char *name, const char *level)
{
    struct fuzzer_role role = role_create(name, plan->target);
    role_offer_flag(&role, 'c', plan->cmplog_build);
    if (level)
        role_offer_flag(&role, 'l', level);
    return role;
}

static struct fuzzer_role laf_role(const struct mix_plan *plan)
{
    struct fuzzer_role role = role_create("laf", plan->target);
    role.program = must_format("%s", plan->laf_build);
    return role;
}

/* 5.02c dies of a segmentation fault at the first input that it gives a -w build through shared memory. */
static bool can_use_sanitizer_flag(const struct mix_plan *plan)
{
    return plan->target->afl_version >= AFL_HAS_SANITIZER_FLAG && !plan->has_persistent_build;
}

/* With -w, one fuzzer serves every sanitizer build. */
static size_t count_sanitizer_roles(const struct mix_plan *plan)
{
    size_t builds = plan->sanitizer_builds.count;
    return builds && can_use_sanitizer_flag(plan) ? 1 : builds;
}

static struct fuzzer_role sanitizer_role(const struct mix_plan *plan, size_t index)
{
    struct fuzzer_role role = role_create(SANITIZER_ROLE, plan->target);
    role.is_optional = true;
    role_remove_flag(&role, 'm'); /* a sanitizer reserves terabytes */
    if (!can_use_sanitizer_flag(plan))
        role.program = must_format("%s", plan->sanitizer_builds.items[index]);
    for (size_t i = 0; !role.program && i < plan->sanitizer_builds.count; i++)
        role_add_flag(&role, 'w', plan->sanitizer_builds.items[i]);
    return role;
}

static struct fuzzer_role main_role(const struct mix_plan *plan, uint64_t number)
{
    size_t with_cmplog = plan->cmplog_build != NULL, at = number % (with_cmplog + COUNT_OF(mains));
    return at < with_cmplog ? cmplog_role(plan, "main-cmplog", NULL)
                            : varied_role(plan->target, &mains[at - with_cmplog]);
}

/* The builds come first, so that a few fuzzers use them all. */
static struct fuzzer_role secondary_role(const struct mix_plan *plan, uint64_t number)
{
    size_t after_cmplog = plan->cmplog_build != NULL, after_laf = after_cmplog + (plan->laf_build != NULL);
    size_t after_builds = after_laf + count_sanitizer_roles(plan);
    size_t at = number % (after_builds + COUNT_OF(secondaries));
    if (at < after_cmplog)
        return cmplog_role(plan, "cmplog", "2AT");
    if (at < after_laf)
        return laf_role(plan);
    if (at < after_builds)
        return sanitizer_role(plan, at - after_laf);
    return varied_role(plan->target, &secondaries[at - after_builds]);
}

static struct fuzzer_role plain_role(const struct mix_plan *plan)
{
    return plan->cmplog_build ? cmplog_role(plan, PLAIN_ROLE, NULL) : role_create(PLAIN_ROLE, plan->target);
}

/* Analyzers that have a CmpLog build do that stage's work once for the fleet, and while a fuzzer is in it,
 * their finds must wait. -D does nothing in these versions, but it tells what the user wants. */
static bool skips_deterministic_stage(const struct mix_plan *plan, const struct fuzzer_role *role)
{
    char *const *flags = plan->target->flags.items;
    bool has_cmplog = plan->cmplog_build || afl_cmplog_build(flags);
    bool keeps_it = strcmp(role->name, SEQUENTIAL_ROLE) == 0 || strcmp(role->name, SANITIZER_ROLE) == 0;
    return has_cmplog && !keeps_it && plan->target->afl_version >= AFL_CAN_SKIP_DETERMINISTIC &&
           !afl_flag_value(flags, 'D');
}

struct fuzzer_role mix_role(const struct mix_plan *plan, uint64_t seat)
{
    if (!plan->is_varied)
        return plain_role(plan);
    struct fuzzer_role role =
        seat_is_main(seat) ? main_role(plan, seat_number(seat)) : secondary_role(plan, seat_number(seat));
    if (skips_deterministic_stage(plan, &role))
        role_offer_flag(&role, 'z', NULL);
    return role;
}
