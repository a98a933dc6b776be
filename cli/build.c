#include <stdio.h>
#include <string.h>

#include "analyzer/target/program.h"
#include "cli/campaign.h"
#include "cli/command.h"
#include "common/link/identity.h"
#include "common/log.h"
#include "coordinator/build_request.h"

struct settings {
    struct campaign_address campaign;
    const char *build_id;
};

static const struct option_spec options[] = {
    {.name = "build-id",
     .type = OPTION_TEXT,
     .offset = offsetof(struct settings, build_id),
     .argument = "TEXT",
     .help = "names the new build, as the analyzers' --build-id does; then no target is needed"},
    {0},
};

static bool identify(const char *build_id, char **target, struct digest *build, struct err *err)
{
    if (build_id)
        return identity_of_build(NULL, build_id, build, err);
    struct program program;
    bool ok = program_load(&program, target, &(struct target_settings){0}, err) &&
              identity_of_build(program.path, NULL, build, err);
    if (ok && !program.instrumented)
        log_warning("%s does not hold AFL++'s runtime: is it what the analyzers run?", program.name);
    program_free(&program);
    return ok;
}

static void print_outcome(const json_t *answer, const char *build)
{
    const char *previous = json_string_value(json_object_get(answer, "previous"));
    json_int_t unverified = json_integer_value(json_object_get(answer, "unverified"));
    if (previous && strcmp(previous, build) == 0)
        printf("the campaign is already on build %.16s", build);
    else if (previous)
        printf("moved the campaign from build %.16s to %.16s", previous, build);
    else
        printf("the campaign begins on build %.16s", build);
    printf(unverified ? "; %lld results are served until its analyzers verify them\n" : "\n", unverified);
}

static enum exit_status run_build(const void *untyped, const struct arguments *arguments, struct err *err)
{
    const struct settings *settings = untyped;
    if (!settings->build_id && !arguments->target) {
        err_record(err, 0, "no build is given");
        err_add_fix(err, "write shiftwork build --state DIR -- TARGET, with the analyzers' new executable");
        return EXIT_WRONG_CALL;
    }
    struct digest build;
    if (!identify(settings->build_id, arguments->target, &build, err))
        return EXIT_FAILED;
    struct digest_text hex = digest_hex(&build);
    json_t *request = json_pack("{s:s}", "build", hex.text);
    json_t *answer = campaign_ask(&settings->campaign, "build", request, build_request_when_stopped, err);
    enum exit_status status = answer ? EXIT_DONE : EXIT_FAILED;
    if (answer)
        print_outcome(answer, hex.text);
    json_decref(answer);
    json_decref(request);
    return status;
}

const struct command build_command = {
    .name = "build",
    .synopsis = "--state DIR (-- TARGET | --build-id TEXT)",
    .summary = "Move a campaign, running or stopped, to a new build of its target.",
    .groups = (const struct option_group[]){{state_options, offsetof(struct settings, campaign)},
                                            {options, 0},
                                            {0}},
    .settings_size = sizeof(struct settings),
    .target = OPTIONAL,
    .run = run_build,
};
