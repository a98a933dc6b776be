/* reader: the mutator's end of relations.db. It never waits and never fails: a database that is missing,
 * locked, corrupt or of another version holds nothing for now, and is tried again later. One thread. */
#pragma once

#include "proto/digest.h"
#include "proto/draft.h"

struct local_reader;

/* `folder` is OUT/.shiftwork, and need not exist yet. NULL when out of memory. */
struct local_reader *local_reader_create(const char *folder);
void local_reader_destroy(struct local_reader *reader); /* accepts NULL */

/* Copies an input's relations into room for MAX_RELATIONS. False when it has no result. */
bool local_reader_result(struct local_reader *reader, const struct digest *input, size_t input_size,
                         struct relation *relations, size_t *count);
/* Copies the oldest find not yet taken into room for MAX_INPUT_BYTES. Returns its size, or 0. */
size_t local_reader_take_find(struct local_reader *reader, uint8_t *input);
/* How many finds are waiting, counted up to `limit`. */
size_t local_reader_count_finds(struct local_reader *reader, size_t limit);
/* The oldest donor not yet taken, borrowed until the next call of this. False when there is none. */
bool local_reader_take_donor(struct local_reader *reader, struct annotated *donor);
