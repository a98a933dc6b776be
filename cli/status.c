#include <stdio.h>

#include "cli/campaign.h"
#include "cli/command.h"
#include "coordinator/status/status.h"

struct settings {
    struct campaign_address campaign;
    bool json;
};

static const struct option_spec options[] = {
    {.name = "json",
     .type = OPTION_SWITCH,
     .offset = offsetof(struct settings, json),
     .help = "print one JSON object"},
    {0},
};

static json_t *read_stopped(const char *folder, const json_t *arguments, struct err *err)
{
    (void)arguments;
    return status_of_stopped(folder, err);
}

static void print_figures(const char *label, json_t *figures)
{
    const char *name, *separator = "";
    json_t *value;
    printf("%-10s", label);
    json_object_foreach (figures, name, value) {
        if (json_is_integer(value)) {
            printf("%s%s %lld", separator, name, json_integer_value(value));
            separator = ", ";
        }
    }
    putchar('\n');
}

static void print_status(json_t *status)
{
    printf("%-10s%s\n", "health", json_string_value(json_object_get(status, "health")));
    size_t index;
    json_t *reason;
    json_array_foreach (json_object_get(status, "reasons"), index, reason)
        printf("%-10s%s\n", "", json_string_value(json_object_get(reason, "message")));
    print_figures("campaign", status);
    static const char *const sections[] = {"inputs", "analysis", "fuzzers", "mutator", "crashes"};
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        print_figures(sections[i], json_object_get(status, sections[i]));
}

static enum exit_status run_status(const void *untyped, const struct arguments *arguments, struct err *err)
{
    (void)arguments;
    const struct settings *settings = untyped;
    if (!campaign_check_address(&settings->campaign, err))
        return EXIT_WRONG_CALL;
    json_t *status = campaign_ask(&settings->campaign, "status", NULL, read_stopped, err);
    if (!status)
        return EXIT_FAILED;
    if (settings->json) {
        json_dumpf(status, stdout, JSON_COMPACT);
        putchar('\n');
    } else {
        print_status(status);
    }
    bool is_healthy = json_array_size(json_object_get(status, "reasons")) == 0;
    json_decref(status);
    return is_healthy ? EXIT_DONE : EXIT_FAILED;
}

const struct command status_command = {
    .name = "status",
    .synopsis = "[--json] (--state DIR | --connect ENDPOINT --key FILE)",
    .summary = "Show whether a campaign is healthy, and what it has learned and found.",
    .groups = (const struct option_group[]){{campaign_options, offsetof(struct settings, campaign)},
                                            {options, 0},
                                            {0}},
    .settings_size = sizeof(struct settings),
    .run = run_status,
};
