/* mends: second chances for AFL++'s own finds. One that changed bytes under a checksum (a record's type, say,
 * which cmplog solves) shows a new edge and is then rejected. With the checksum repaired it gets further. */
#pragma once

#include "proto/draft.h"

struct mends;

struct mends *mends_create(void);        /* NULL when out of memory */
void mends_destroy(struct mends *mends); /* accepts NULL */

/* Keeps a repaired copy of the file at `path`, if it is as long as `parent` and broke a checksum of it. */
void mends_consider(struct mends *mends, const char *path, struct annotated parent);
size_t mends_count(const struct mends *mends);
/* Loads one into `draft`, and forgets it. There must be one waiting. */
void mends_take(struct mends *mends, struct draft *draft);
