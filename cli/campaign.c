#include "cli/campaign.h"

#include <errno.h>
#include <stdlib.h>

#include "common/link/ask.h"
#include "common/link/endpoint.h"
#include "coordinator/store/folder.h"

#define STATE_OPTION                                                                                         \
    .name = "state", .type = OPTION_TEXT, .offset = offsetof(struct campaign_address, state),                \
    .argument = "DIR", .help = "the coordinator's state folder, or the output folder of `shiftwork run`"

const struct option_spec state_options[] = {{STATE_OPTION, .required = true}, {0}};

const struct option_spec campaign_options[] = {
    {STATE_OPTION, .rival = "connect"},
    {.name = "connect",
     .type = OPTION_TEXT,
     .offset = offsetof(struct campaign_address, link.endpoint),
     .argument = "ENDPOINT",
     .check = endpoint_check,
     .rival = "state",
     .help = "in place of --state, a running coordinator: tcp://HOST:PORT or ipc://PATH"},
    {.name = "key",
     .type = OPTION_TEXT,
     .offset = offsetof(struct campaign_address, link.key_path),
     .argument = "FILE",
     .help = "the file that `shiftwork keys add` printed; needed for TCP"},
    {0},
};

bool campaign_check_address(const struct campaign_address *address, struct err *err)
{
    if (!address->state != !address->link.endpoint)
        return true;
    err_set(err, "%s", address->state ? "both --state and --connect are given" : "no campaign is given");
    return err_fix(err, "give either --state DIR, or --connect ENDPOINT --key FILE");
}

json_t *campaign_ask(const struct campaign_address *address, const char *verb, const json_t *arguments,
                     campaign_stand_in *when_stopped, struct err *err)
{
    if (!address->state)
        return ask_coordinator(&address->link, verb, arguments, err);
    char *folder = folder_of_state(address->state);
    char *endpoint = endpoint_of_state(folder);
    json_t *answer = ask_coordinator(&(struct link_settings){.endpoint = endpoint}, verb, arguments, err);
    if (!answer && (err->code == ECONNREFUSED || err->code == ECONNRESET || err->code == ENOENT)) {
        *err = (struct err){0};
        answer = when_stopped(folder, arguments, err);
    }
    free(endpoint);
    free(folder);
    return answer;
}
