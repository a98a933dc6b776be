/* lineage: turns the ids in queue entries' names into their relatives' digests. It has a fixed size, and
 * forgets an entry when another needs its place: these are only hints. */
#pragma once

#include "common/watch/watcher.h"
#include "proto/digest.h"

struct lineage;

struct relatives {
    struct digest parent, untrimmed; /* all zeros when unknown */
};

struct lineage *lineage_create(void);
void lineage_destroy(struct lineage *lineage);
/* Remembers that this queue entry now holds `digest`. */
struct relatives lineage_add(struct lineage *lineage, const struct sighting *entry,
                             const struct digest *digest);
