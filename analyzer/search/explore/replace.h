/* replace: runs the probes that may give a compared operand the value of the other one. */
#pragma once

#include "analyzer/search/explore/attempts.h"
#include "analyzer/search/explore/places.h"
#include "analyzer/search/probe/workspace.h"

/* `index` is of the bytes that the comparison was logged for: the input, or a scrambled copy. The probes are
 * always made from the input, since a parser that begins to read a field seldom likes a random value in it.
 */
void replace_operand(struct workspace *w, const struct byte_index *index, struct aim aim);
