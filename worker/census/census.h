/* census: how each instance in OUT is doing, from its files and its mutator's reports. It reads a file
 * again only once that has changed. One thread. */
#pragma once

#include "proto/wire/report.h"
#include "worker/local/note.h"

struct census;

struct census *census_create(const char *out);
void census_destroy(struct census *census); /* accepts NULL */

void census_take_report(struct census *census, const char *name, const struct report_note *report);
void census_take_engine_note(struct census *census, const char *name, const struct engine_note *note);

/* A round looks at each instance, and then forgets those that it did not look at. */
void census_begin(struct census *census, uint64_t unix_ms);
/* The instance's row in this round, which the caller may add to. Borrowed until the next call. NULL past
 * MAX_REPORTED_INSTANCES. */
struct instance_report *census_look(struct census *census, const char *name);
/* Fills in the instances, operators and totals, which are borrowed until the next round. */
void census_end(struct census *census, struct worker_report *report);
