/* fuzzers: the afl-fuzz processes that this host runs itself, as OUT/fuzzer-0, OUT/fuzzer-1 and so on, and
 * through engines.h the other engines. One
 * that has worked is started again for as long as it takes. Use it from the loop's thread only. */
#pragma once

#include "proto/wire/report.h"
#include "worker/fuzzers/recipe.h"
#include "worker/fuzzers/roles/roster.h"
#include "worker/supervisor/supervisor.h"

struct fuzzers;

/* Borrows the first three. `seeds` is the folder to start from, or NULL: those that cannot resume then wait
 * for fuzzers_give_seeds(). */
struct fuzzers *fuzzers_create(struct supervisor *supervisor, const struct recipe *recipe,
                               struct roster *roster, const char *seeds);
void fuzzers_destroy(struct fuzzers *fuzzers); /* after the supervisor is closed; accepts NULL */

/* Whether all have work to go on from. */
bool fuzzers_can_resume(const struct recipe *recipe);
bool fuzzers_need_seeds(const struct fuzzers *fuzzers);
void fuzzers_give_seeds(struct fuzzers *fuzzers, const char *seeds);
/* Those without a role wait for fuzzers_give_seats(), whose arguments are as for roster_fill(). */
bool fuzzers_need_seats(const struct fuzzers *fuzzers);
void fuzzers_give_seats(struct fuzzers *fuzzers, struct seat_list offered, uint64_t first_number);

/* Call about once a second: it keeps their logs small. */
void fuzzers_tend(struct fuzzers *fuzzers);
/* The name of each in turn, and then NULL. */
const char *fuzzers_name(const struct fuzzers *fuzzers, size_t index);
/* Adds what only the supervisor knows to the row, and replaces a fuzzer that the row shows to be long stuck.
 */
void fuzzers_review(struct fuzzers *fuzzers, size_t index, struct instance_report *row);
/* As of the reviews so far. Borrowed. */
struct named_counts fuzzers_role_counts(const struct fuzzers *fuzzers);

void fuzzers_stop(struct fuzzers *fuzzers);
/* True once all have been stopped, or have reached a limit given to afl-fuzz, such as -V. */
bool fuzzers_have_ended(const struct fuzzers *fuzzers);
/* Why afl-fuzz refused to start, if it did; otherwise NULL. Trying again would be of no use. */
const struct err *fuzzers_refusal(const struct fuzzers *fuzzers);
