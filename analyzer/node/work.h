/* work: does one job after another with a target of its own, and posts the answers and the finds. */
#pragma once

#include "analyzer/node/comparer.h"
#include "analyzer/node/novelty.h"
#include "analyzer/node/outbox.h"
#include "analyzer/search/search.h"
#include "analyzer/target/runner.h"

/* What all the slots share. It outlives them. */
struct workshop {
    const struct program *program;
    struct cmplog_source *cmplog_build; /* or NULL */
    const struct program *sanitizer_builds;
    const struct sanitizer_build *sanitizer_ids; /* what the hello says of each */
    size_t sanitizer_build_count;
    struct digest build;
    struct search_settings search;
    struct novelty *novelty;
    struct outbox *outbox;
    atomic_bool cancel;
};

/* False, with the reason, once one of its executables has been removed or built again. */
bool workshop_is_unchanged(const struct workshop *workshop, struct err *err);

struct work;

/* Takes over `runner`; if that is NULL, the target is started for the first job. */
struct work *work_create(struct workshop *workshop, unsigned slot, struct runner *runner);
void work_destroy(struct work *work);
/* Posts exactly one answer, last of all, and does not touch `job` after that. */
void work_do(struct work *work, const struct job *job);
/* From any thread. */
struct analyzer_totals work_totals(const struct work *work);
