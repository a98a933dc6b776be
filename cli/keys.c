#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/campaign.h"
#include "cli/command.h"
#include "common/log.h"
#include "common/text.h"
#include "coordinator/keyring.h"
#include "coordinator/store/folder.h"

static json_t *nobody_to_tell(const char *folder, const json_t *arguments, struct err *err)
{
    (void)folder, (void)arguments, (void)err;
    return json_null();
}

static void tell_coordinator(const struct campaign_address *campaign)
{
    struct err err;
    json_t *answer = campaign_ask(campaign, "read_keys", NULL, nobody_to_tell, &err);
    if (!answer)
        log_warning("the coordinator will notice the change within seconds of answering again: %s",
                    err.message);
    json_decref(answer);
}

static bool add_key(const char *folder, const char *name, struct err *err)
{
    struct node_key key;
    if (!keyring_add(folder, name, &key, err))
        return false;
    char *text = key_file_text(&key);
    bool ok =
        (fputs(text, stdout) >= 0 && fflush(stdout) == 0) || err_errno(err, errno, "write the key file");
    free(text);
    /* A key whose secret nobody has would only take up its name. */
    if (!ok)
        keyring_revoke(folder, name, &(struct err){0});
    return ok;
}

static bool list_keys(const char *folder, const char *name, struct err *err)
{
    (void)name;
    struct keyring keyring = {0};
    if (!keyring_load(&keyring, folder, err))
        return false;
    for (size_t i = 0; i < keyring.count; i++) {
        char *shown = text_printable(bytes_of_text(keyring.keys[i].name));
        printf("%-24s %s\n", shown, digest_hex(&keyring.keys[i].public).text);
        free(shown);
    }
    if (keyring.count == 0)
        log_info("no key is listed in %s", folder);
    keyring_clear(&keyring);
    return true;
}

static const struct action {
    const char *word;
    bool takes_name; /* and so changes the list */
    bool (*run)(const char *folder, const char *name, struct err *err);
} actions[] = {{"add", true, add_key}, {"revoke", true, keyring_revoke}, {"list", false, list_keys}};

static const struct action *action_for(struct option_list words)
{
    for (const struct action *action = actions; action < actions + COUNT_OF(actions); action++)
        if (strcmp(action->word, words.items[0]) == 0 && words.count == 1U + action->takes_name)
            return action;
    return NULL;
}

static enum exit_status run_keys(const void *settings, const struct arguments *arguments, struct err *err)
{
    const struct campaign_address *campaign = settings;
    const struct action *action = action_for(arguments->operands);
    if (!action) {
        err_record(err, 0, "keys takes add NAME, revoke NAME or list");
        err_add_fix(err, "for example: shiftwork keys add spot-pool --state DIR > spot-pool.key");
        return EXIT_WRONG_CALL;
    }
    if (action->run != add_key && access(campaign->state, F_OK) != 0) {
        err_record(err, errno, "open %s", campaign->state);
        err_add_fix(err, "give --state the coordinator's state folder");
        return EXIT_FAILED;
    }
    char *state = folder_of_state(campaign->state), *folder = keyring_folder(state, NULL);
    bool ok = action->run(folder, action->takes_name ? arguments->operands.items[1] : NULL, err);
    if (ok && action->takes_name)
        tell_coordinator(campaign);
    free(folder);
    free(state);
    return ok ? EXIT_DONE : EXIT_FAILED;
}

const struct command keys_command = {
    .name = "keys",
    .synopsis = "(add NAME | revoke NAME | list) --state DIR",
    .summary = "Say which nodes may join: add prints a key file, which any number of nodes may share.",
    .groups = (const struct option_group[]){{state_options, 0}, {0}},
    .settings_size = sizeof(struct campaign_address),
    .operands = REQUIRED,
    .run = run_keys,
};
