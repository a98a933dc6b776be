#include "cli/role_builds.h"

#include <string.h>

#include "analyzer/target/program.h"
#include "cli/afl_settings.h"
#include "cli/role_sections.h"
#include "common/log.h"
#include "common/memory.h"

#define TARGET_AS_CMPLOG "0" /* as for afl-fuzz's -c: QEMU and FRIDA need no second build */

static bool check_build(const char *flag, const char *path, struct err *err)
{
    return !path || role_build_check(path, err) || err_wrap(err, "%s", flag);
}

static void offer_sanitizer_build(struct mix_plan *mix, const char *path,
                                  const struct target_settings *settings)
{
    struct program program = {0};
    struct err why;
    bool is_loaded = program_load_sanitizer_build(&program, path, mix->target->command.items, settings, &why);
    if (is_loaded && program.instrumented) {
        words_add(&mix->sanitizer_builds, must_format("%s", path));
        mix->has_persistent_build |= program.persistent;
    } else {
        log_info("no fuzzer runs the sanitizer build %s: %s", path,
                 is_loaded ? "it was not built with AFL++'s compiler" : why.message);
    }
    program_free(&program);
}

bool role_builds_choose(struct mix_plan *mix, const struct recipe *recipe, bool is_persistent,
                        const struct target_settings *settings, struct err *err)
{
    const struct fuzzer_settings *given = recipe->settings;
    *mix = (struct mix_plan){.target = recipe->target,
                             .is_varied = given->mix == MIX_AUTO,
                             .cmplog_build = given->cmplog_build,
                             .laf_build = given->laf_build,
                             .has_persistent_build = is_persistent};
    bool is_own_cmplog = given->cmplog_build && strcmp(given->cmplog_build, TARGET_AS_CMPLOG) == 0;
    if (!check_build("--cmplog-build", is_own_cmplog ? NULL : given->cmplog_build, err) ||
        !check_build("--laf-build", given->laf_build, err))
        return false;
    bool has_role = mix->is_varied && (recipe->count > 1 || recipe->is_in_fleet) &&
                    !afl_settings_obstacle(recipe->target);
    for (size_t i = 0; has_role && i < given->sanitizer_builds.count; i++)
        offer_sanitizer_build(mix, given->sanitizer_builds.items[i], settings);
    return true;
}

void role_builds_check_use(const struct roster_plan *plan, const struct roster *roster)
{
    const char *laf = plan->mix.laf_build;
    bool is_used = !laf || (plan->is_in_fleet && plan->mix.is_varied); /* perhaps on another host */
    for (unsigned i = 0; !is_used && i < plan->count; i++) {
        struct fuzzer_role role = roster_role(roster, i);
        is_used = role.program && strcmp(role.program, laf) == 0;
        role_free(&role);
    }
    if (!is_used)
        log_warning("no fuzzer runs the --laf-build: %s",
                    plan->mix.is_varied ? "raise --fuzzers, or give it a [fuzzer.NAME] section"
                                        : "--mix is none");
}
