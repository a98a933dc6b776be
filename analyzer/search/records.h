/* records: the bounds of the record round each length, by arithmetic, so that the mutator can move it whole.
 */
#pragma once

#include "analyzer/search/lab.h"
#include "analyzer/search/shapes.h"

void records_mark(struct lab *lab, const struct shapes *shapes);
