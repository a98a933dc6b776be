/* spelling: a small number reads the same in many encodings. This finds the one that the target uses. */
#pragma once

#include "analyzer/search/resize.h"
#include "analyzer/search/shapes.h"

/* Settles the width and encoding of each of a proved claim's fields. A span that a field turns out to reach
 * into is moved clear of it. */
void spelling_settle(struct lab *lab, const struct shapes *shapes, struct claim *claim,
                     const struct proof *proof);
