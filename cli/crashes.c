#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "cli/campaign.h"
#include "cli/command.h"
#include "cli/crashes/listing.h"
#include "common/memory.h"
#include "coordinator/status/crash_groups.h"
#include "coordinator/status/document.h"

struct settings {
    struct campaign_address campaign;
    bool json;
    uint64_t group;
    const char *save;
};

static const struct option_spec options[] = {
    {.name = "json",
     .type = OPTION_SWITCH,
     .offset = offsetof(struct settings, json),
     .help = "print one JSON object, with each group's report"},
    {.name = "group",
     .type = OPTION_NUMBER,
     .offset = offsetof(struct settings, group),
     .argument = "N",
     .help = "show only this group, with its stack or sanitizer report",
     .min = 1},
    {.name = "save",
     .type = OPTION_TEXT,
     .offset = offsetof(struct settings, save),
     .argument = "DIR",
     .help = "copy each group's smallest input into this folder, and replay from there"},
    {0},
};

static json_t *read_stopped(const char *folder, const json_t *arguments, struct err *err)
{
    struct store *store = store_open_reader(folder, err);
    json_t *answer = store ? crash_groups_answer(store, folder, arguments, err) : NULL;
    store_close(store);
    return answer;
}

static json_t *ask(const struct settings *settings, const char *key, uint64_t id, struct err *err)
{
    json_t *arguments = json_pack("{s:I}", key, whole(id));
    json_t *answer = campaign_ask(&settings->campaign, "crashes", arguments, read_stopped, err);
    json_decref(arguments);
    return answer;
}

/* The last page's totals, with the groups of every page. */
static json_t *ask_for_all(const struct settings *settings, struct err *err)
{
    json_t *groups = json_array(), *page = NULL;
    uint64_t after = 0;
    do {
        json_decref(page);
        page = ask(settings, "after", after, err);
        json_array_extend(groups, json_object_get(page, "groups"));
        after = document_count_at(page, "next");
    } while (after);
    json_object_del(page, "next");
    json_object_set_new(page, "group_count", json_integer(whole(json_array_size(groups))));
    json_object_set_new(page, "groups", groups);
    return page;
}

static bool keep_only(json_t *crashes, uint64_t id, struct err *err)
{
    size_t index;
    json_t *group;
    json_array_foreach (json_object_get(crashes, "groups"), index, group) {
        if (document_count_at(group, "id") == id) {
            json_object_set_new(crashes, "groups", json_pack("[O]", group));
            return true;
        }
    }
    err_set(err, "the campaign has no crash group %" PRIu64, id);
    return err_fix(err, "leave out --group to list them");
}

static bool save_input(const struct settings *settings, json_t *group, struct err *err)
{
    json_t *answer = ask(settings, "input", document_count_at(group, "id"), err);
    if (!answer)
        return false;
    const char *text = document_text_at(answer, "base64");
    size_t size = strlen(text);
    uint8_t *input = must_alloc(size + 1, 1);
    bool ok =
        sodium_base642bin(input, size, text, size, NULL, &size, NULL, sodium_base64_VARIANT_ORIGINAL) == 0
            ? crash_group_save(group, (struct bytes){input, size}, settings->save, err)
            : err_set(err, "the coordinator's reply is not base64");
    free(input);
    json_decref(answer);
    return ok;
}

static bool save_inputs(const struct settings *settings, json_t *crashes, struct err *err)
{
    size_t index;
    json_t *group;
    json_array_foreach (json_object_get(crashes, "groups"), index, group) {
        if (!save_input(settings, group, err))
            return err_wrap(err, "--save");
    }
    return true;
}

static enum exit_status run_crashes(const void *untyped, const struct arguments *arguments, struct err *err)
{
    (void)arguments;
    const struct settings *settings = untyped;
    if (!campaign_check_address(&settings->campaign, err))
        return EXIT_WRONG_CALL;
    json_t *crashes = ask_for_all(settings, err);
    bool ok = crashes && (!settings->group || keep_only(crashes, settings->group, err)) &&
              (!settings->save || save_inputs(settings, crashes, err));
    if (ok && settings->json) {
        json_dumpf(crashes, stdout, JSON_COMPACT);
        putchar('\n');
    } else if (ok) {
        struct screen screen = screen_of(stdout);
        listing_print(&screen, crashes, settings->group != 0);
    }
    json_decref(crashes);
    return ok ? EXIT_DONE : EXIT_FAILED;
}

const struct command crashes_command = {
    .name = "crashes",
    .synopsis = "[--json] [--group N] [--save DIR] (--state DIR | --connect ENDPOINT --key FILE)",
    .summary = "List a campaign's crashes in groups, each with the command that replays it.",
    .groups = (const struct option_group[]){{campaign_options, offsetof(struct settings, campaign)},
                                            {options, 0},
                                            {0}},
    .settings_size = sizeof(struct settings),
    .run = run_crashes,
};
