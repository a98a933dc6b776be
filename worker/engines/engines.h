/* engines: the fuzzers that this host runs beside afl-fuzz. Each call does for them what its namesake in
 * fuzzers.h does. Use it from the loop's thread only. */
#pragma once

#include "common/named_totals.h"
#include "worker/fuzzers/recipe.h"
#include "worker/supervisor/supervisor.h"

struct engines;

/* Borrows all three. They wait for engines_start(). */
struct engines *engines_create(struct supervisor *supervisor, const struct recipe *recipe,
                               struct named_totals *accounts);
void engines_destroy(struct engines *engines);

bool engines_can_resume(const struct recipe *recipe);
/* Starts those that have a corpus, or can take one from `seeds`, which may be NULL, or from an AFL++ queue.
 */
void engines_start(struct engines *engines, const char *seeds);
bool engines_need_seeds(const struct engines *engines);

void engines_tend(struct engines *engines);
const char *engines_name(const struct engines *engines, size_t index);
void engines_review(struct engines *engines, size_t index, struct instance_report *row);
void engines_stop(struct engines *engines);
bool engines_have_ended(const struct engines *engines);
const struct err *engines_refusal(const struct engines *engines);
