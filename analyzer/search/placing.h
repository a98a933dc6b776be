/* placing: a proof shows that some fields count the bytes inserted at one place. This finds their true spans.
 */
#pragma once

#include "analyzer/search/resize.h"
#include "analyzer/search/shapes.h"

/* Moves the first relation's span, and its twins', to where the target has it. False if the experiments leave
 * no place for it. */
bool placing_settle(struct lab *lab, const struct shapes *shapes, struct claim *claim,
                    const struct proof *proof);
/* Then does the same for the relations that enclose it. */
void placing_settle_company(struct lab *lab, const struct shapes *shapes, struct claim *claim,
                            const struct proof *proof);
