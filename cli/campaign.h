/* campaign: how a command reaches a campaign, running or stopped, here or on another machine. */
#pragma once

#include <jansson.h>

#include "common/link/link.h"

struct campaign_address {
    const char *state;
    struct link_settings link;
};

/* For a struct campaign_address: --state alone, which is then required; or that, --connect and --key. */
extern const struct option_spec state_options[];
extern const struct option_spec campaign_options[];

/* For campaign_options: false, which is a wrong call, unless the address names exactly one campaign. */
bool campaign_check_address(const struct campaign_address *address, struct err *err);

/* Does what `verb` would, in the state folder of a stopped campaign. */
typedef json_t *campaign_stand_in(const char *folder, const json_t *arguments, struct err *err);

/* Asks the coordinator, or `when_stopped` if the address is a state folder and none is running there. The
 * caller owns the result. On failure: NULL, and *err is set. */
json_t *campaign_ask(const struct campaign_address *address, const char *verb, const json_t *arguments,
                     campaign_stand_in *when_stopped, struct err *err);
