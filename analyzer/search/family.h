/* family: records of one shape that tile a span. Once a shape is proved, a tiling vouches for its other
 * members without a resize each, even for those whose size the target will not let change. */
#pragma once

#include "analyzer/search/lab.h"
#include "analyzer/search/shapes.h"

/* Adds the siblings and children of every finding that has not had its turn, and so on from those. */
void family_extend(struct lab *lab, struct shapes *shapes);
/* Where the record of `relation` ends, padding included. */
uint32_t family_record_end(const struct relation *relation, struct link link);
