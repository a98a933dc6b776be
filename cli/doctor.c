#include <stdlib.h>

#include "cli/afl_settings.h"
#include "cli/command.h"
#include "cli/doctor/checklist.h"
#include "common/stop_signals.h"

struct doctor_settings {
    const char *out;
    struct fuzzer_settings fuzzer;
    struct target_settings target;
};

static const struct option_spec doctor_options[] = {
    {.name = "seeds",
     .letter = 'i',
     .type = OPTION_TEXT,
     .offset = offsetof(struct doctor_settings, fuzzer.seeds),
     .argument = "DIR",
     .help = "folder of inputs to try the target on"},
    {.name = "out",
     .letter = 'o',
     .type = OPTION_TEXT,
     .offset = offsetof(struct doctor_settings, out),
     .argument = "DIR",
     .help = "an AFL++ output folder: print the steps that attach shiftwork to it"},
    {.name = "afl-fuzz",
     .type = OPTION_TEXT,
     .offset = offsetof(struct doctor_settings, fuzzer.afl_fuzz),
     .argument = "PATH",
     .fallback = "afl-fuzz",
     .help = "the afl-fuzz to check"},
    {.name = "afl-args",
     .type = OPTION_LIST,
     .offset = offsetof(struct doctor_settings, target.afl_args),
     .argument = "'ARGS'",
     .help = "more arguments for afl-fuzz, as for run"},
    {.name = "mutator",
     .type = OPTION_TEXT,
     .offset = offsetof(struct doctor_settings, fuzzer.mutator),
     .argument = "FILE",
     .help = "shiftwork's mutator library, if it is not where it was installed"},
    {0},
};

/* Returns the sentence on its prospects, or NULL. `recipe` is NULL if there is no afl-fuzz to try. */
static const char *try_target(struct checklist *list, const struct target_settings *settings,
                              char *const *words, const char *seeds, const struct recipe *recipe)
{
    struct program program;
    struct input_list sample = {0};
    struct err err;
    const char *prospects = NULL;
    struct runner *runner =
        program_load(&program, words, settings, &err) ? runner_create(&program, list->cancel, &err) : NULL;
    if (!runner) {
        checklist_flag_err(list, GRADE_FAILURE, &err);
    } else if (check_target(list, &program, runner, seeds, &sample)) {
        if (recipe)
            check_afl_trial(list, *recipe, sample.files[0].path);
        prospects =
            program.target.only_users_mutants
                ? "This target will not gain: with AFL_CUSTOM_MUTATOR_ONLY, shiftwork makes no inputs."
                : check_prospects(list, &program, runner, &sample);
    }
    runner_destroy(runner);
    inputs_free(&sample);
    program_free(&program);
    return prospects;
}

/* The target is run as in the campaign, if there is one, and otherwise as `run` would have it. */
static const char *examine_target(struct checklist *list, const struct doctor_settings *settings,
                                  char **words, const char *campaign, const struct recipe *recipe)
{
    checklist_heading(list, "Target");
    char *instance = campaign ? attach_choose_instance(campaign) : NULL;
    struct target_settings given = settings->target;
    given.instance = instance;
    given.afl_version = !instance && recipe && *recipe->afl_version ? recipe->afl_version : NULL;
    struct target_description target;
    struct err err;
    const char *prospects = NULL, *seeds = settings->fuzzer.seeds ? settings->fuzzer.seeds : campaign;
    if (instance ? !target_describe(&target, &given, words, &err)
                 : afl_settings_describe(&target, &given, words, &err) != EXIT_DONE) {
        checklist_flag_err(list, GRADE_FAILURE, &err);
    } else if (afl_settings_obstacle(&target)) {
        checklist_flag(list, GRADE_WARNING,
                       "to gain from shiftwork, fuzz a build by afl-clang-fast in the usual way",
                       "it will be fuzzed without analysis: %s", afl_settings_obstacle(&target));
    } else {
        struct recipe trial = recipe ? *recipe : (struct recipe){0};
        trial.target = &target;
        prospects =
            try_target(list, &given, target.command.items, seeds, recipe && !instance ? &trial : NULL);
    }
    target_description_free(&target);
    free(instance);
    return prospects;
}

static void conclude(struct checklist *list, const char *prospects, bool has_subject)
{
    checklist_heading(list, "Verdict");
    if (list->failures)
        checklist_say(list, "%u check%s failed: see FAIL above, and its fix.", list->failures,
                      plural(list->failures));
    else
        checklist_say(list, "No check failed.");
    if (prospects)
        checklist_say(list, "%s", prospects);
    else if (!has_subject)
        checklist_say(list, "To learn whether a target is likely to gain, add: -i SEEDS -- TARGET");
}

static bool examine(const struct doctor_settings *settings, char **target, const char *out,
                    const char *campaign, struct err *err)
{
    struct checklist list = {.screen = screen_of(stdout), .cancel = stop_signals_catch()};
    struct recipe recipe = {.settings = &settings->fuzzer, .count = 1};
    check_host(&list, out);
    bool has_afl = check_afl(&list, &recipe);
    const char *prospects =
        target ? examine_target(&list, settings, target, campaign, has_afl ? &recipe : NULL) : NULL;
    if (campaign && !*list.cancel)
        attach_explain(&list, campaign, recipe.mutator.path);
    recipe_free(&recipe);
    if (*list.cancel)
        return err_set(err, "interrupted");
    conclude(&list, prospects, target != NULL);
    return !list.failures;
}

static enum exit_status run_doctor(const void *untyped, const struct arguments *arguments, struct err *err)
{
    const struct doctor_settings *settings = untyped;
    if (!target_settings_check(&settings->target, err))
        return EXIT_WRONG_CALL;
    const char *out = arguments->operands.count ? arguments->operands.items[0] : settings->out;
    char *campaign = attach_find_output(out ? out : settings->fuzzer.seeds);
    enum exit_status status = EXIT_WRONG_CALL;
    if (arguments->operands.count > 1) {
        err_set(err, "unexpected argument \"%s\"", arguments->operands.items[1]);
        err_add_fix(err, "give one output folder, and put the target after --");
    } else if (out && !campaign && (arguments->operands.count || !arguments->target)) {
        err_set(err, "%s is not an AFL++ output folder that this user can read", out);
        err_add_fix(err, "give the folder that afl-fuzz has as -o; a target goes after --");
        status = EXIT_FAILED;
    } else if (settings->fuzzer.seeds && !arguments->target && !campaign) {
        err_set(err, "there are seeds but no target");
        err_add_fix(err, "write shiftwork doctor -i SEEDS -- TARGET");
    } else {
        status = examine(settings, arguments->target, out, campaign, err) ? EXIT_DONE : EXIT_FAILED;
    }
    free(campaign);
    return status;
}

const struct command doctor_command = {
    .name = "doctor",
    .synopsis = "[-i SEEDS] [OUT] [-- TARGET [ARG...]]",
    .summary = "Check this host and a target, or show how to attach to a running AFL++ campaign.",
    .groups = (const struct option_group[]){{doctor_options, 0},
                                            {target_options, offsetof(struct doctor_settings, target)},
                                            {0}},
    .settings_size = sizeof(struct doctor_settings),
    .operands = OPTIONAL,
    .target = OPTIONAL,
    .run = run_doctor,
};
