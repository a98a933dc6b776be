/* operands: gives an input the values that the target compared its bytes with, keeping its fields right. It
 * learns no relation: the executor keeps the probes that reach new edges. */
#pragma once

#include "analyzer/search/probe/workspace.h"

/* What the stage keeps from one input to the next. */
struct operand_work *operand_work_create(void);
void operand_work_destroy(struct operand_work *work); /* accepts NULL */

void operands_replace(struct workspace *w);
/* This stage comes last, so on a slow target it would never have a turn. If the trial has run out of time, it
 * is given a little more. Call it once the search's results are taken. */
void operands_replace_late(struct workspace *w, uint64_t budget_ms);
