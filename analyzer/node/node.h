/* node: the analyzer daemon. It joins the core to the coordinator's link, the job slots and the clock. */
#pragma once

#include "analyzer/node/comparer.h"
#include "analyzer/search/search.h"
#include "analyzer/target/program.h"
#include "common/heartbeat.h"
#include "common/link/link.h"

struct node_config {
    struct link_settings link;
    const struct program *program;
    struct cmplog_source *cmplog_build; /* or NULL */
    const struct program *sanitizer_builds;
    const struct sanitizer_build *sanitizer_ids; /* what the hello says of each */
    size_t sanitizer_build_count;
    struct digest build;
    bool has_build_id;
    uint64_t id;
    unsigned slots;
    struct search_settings search;
    struct heartbeat_settings heartbeat;
};

/* Serves until SIGINT or SIGTERM. Fails if the target cannot be started, or if it or a sanitizer build is
 * replaced. */
bool node_run(const struct node_config *config, struct err *err);
