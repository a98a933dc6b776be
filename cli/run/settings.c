#include "cli/run/settings.h"

#include "cli/run/cores.h"
#include "cli/run/forward.h"
#include "common/link/endpoint.h"
#include "common/memory.h"
#include "common/option_value.h"

#define MEMBER(name) offsetof(struct run_settings, name)

static const struct option_spec own_options[] = {
    {.name = "analyzers",
     .type = OPTION_TEXT,
     .offset = MEMBER(analyzers),
     .argument = "N",
     .help = "inputs to analyze at once; by default one per 16 cores, and at least one"},
    {.name = "allow-other-program",
     .type = OPTION_SWITCH,
     .offset = MEMBER(allows_other_program),
     .help = "go on in OUT even if it was fuzzed with another program"},
    {.name = "stop-after-plateau",
     .type = OPTION_NUMBER,
     .offset = MEMBER(plateau_s),
     .argument = "SECONDS",
     .min = 1,
     .max = UINT32_MAX,
     .help = "stop when the fuzzers have run this long with no new edge and no new bug"},
    {.name = "ignore-harness-files",
     .type = OPTION_SWITCH,
     .offset = MEMBER(ignores_harness_files),
     .help = "do not take TARGET.dict, TARGET.options and TARGET_seed_corpus.zip from beside the target"},
    {.name = "finish-time",
     .type = OPTION_NUMBER,
     .offset = MEMBER(finish_time_s),
     .argument = "SECONDS",
     .fallback = "300",
     .max = 365 * 86400,
     .help = "after fuzzing, wait at most this long for sanitizer runs, replays and minimizing"},
    {.name = "fail-on-crash",
     .type = OPTION_SWITCH,
     .offset = MEMBER(fails_on_crash),
     .help = "exit with 3 if a group of crashes is open or regressed, or a crash could not be judged"},
    {0},
};

static const struct option_spec for_coordinator[] = {
    {.name = "on-crash",
     .type = OPTION_TEXT,
     .offset = MEMBER(on_crash),
     .argument = "COMMAND",
     .help = "run this shell command once for each new or regressed group of crashes, with SHIFTWORK_CRASH_* "
             "set"},
    {.name = "known",
     .type = OPTION_TEXT,
     .offset = MEMBER(known),
     .argument = "FILE",
     .help = "the groups in this output of `shiftwork crashes --json` count as known"},
    {.name = "listen",
     .type = OPTION_LIST,
     .offset = MEMBER(listen),
     .argument = "ENDPOINT",
     .check = endpoint_check,
     .help = "let other machines join there, as for the coordinator"},
    {0},
};

static const struct option_spec for_analyzer[] = {
    {.name = "build-id",
     .type = OPTION_TEXT,
     .offset = MEMBER(build_id),
     .argument = "TEXT",
     .help = "names the build, where the executable does not: for interpreters and shared libraries"},
    {0},
};

const struct option_group run_groups[] = {
    {out_options, MEMBER(fuzzing.worker)},
    {fuzzer_options, MEMBER(fuzzing.fuzzers)},
    {target_options, MEMBER(fuzzing.target)},
    {own_options, 0},
    {for_analyzer, 0},
    {search_options, MEMBER(search)},
    {http_options, MEMBER(http)},
    {http_token_options, MEMBER(http)},
    {for_coordinator, 0},
    {coordinator_policy_options, MEMBER(policy)},
    {0},
};

bool run_count_analyzers(const struct run_settings *settings, unsigned cores, unsigned *count,
                         struct err *err)
{
    static const struct option_spec number = {.name = "analyzers", .type = OPTION_NUMBER, .max = MAX_SLOTS};
    uint64_t given = cores_default_analyzers(cores);
    if (settings->analyzers && !option_value_store(&number, settings->analyzers, &given, err))
        return err_wrap(err, "--analyzers");
    *count = (unsigned)given;
    return true;
}

void run_forward_to_coordinator(const struct run_settings *settings, struct words *arguments)
{
    forward_options(arguments, http_options, &settings->http);
    forward_options(arguments, for_coordinator, settings);
    forward_options(arguments, coordinator_policy_options, &settings->policy);
}

void run_forward_to_analyzer(const struct run_settings *settings, struct words *arguments)
{
    forward_options(arguments, for_analyzer, settings);
    forward_list(arguments, "sanitizer-build", &settings->fuzzing.fuzzers.sanitizer_builds);
    forward_options(arguments, search_options, &settings->search);
}
