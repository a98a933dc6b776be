/* discover: the default search. Orders its stages, and decides how much each may spend. */
#pragma once

#include "analyzer/search/lab.h"

/* Keeps what it learns of a target between inputs. */
struct discovery;

struct discovery *discovery_create(void);
void discovery_destroy(struct discovery *discovery); /* accepts NULL */
/* Fills the lab's findings. False if there is more to search: *progress then belongs in the memo. */
bool discover(struct discovery *discovery, struct lab *lab, const struct search_job *job, uint32_t *progress);
