/* archive: taking a campaign out of its state folder, and bringing one in. Backups and exports only read, on
 * a connection of their own, so they work while the coordinator runs and never hold it up. */
#pragma once

#include "common/err.h"
#include "proto/bytes.h"

struct archive_counts {
    uint64_t inputs, with_relations, crashes, hangs;
    uint64_t skipped; /* files that an import could not take */
};

/* Makes `destination` a state folder with a copy of the database and the keys. An earlier backup there is
 * replaced only once the new one is whole. */
bool archive_backup(const char *folder, const char *destination, struct archive_counts *counts,
                    struct err *err);
/* Writes corpus/, crashes/ and hangs/, with files named by their digests, and relations.jsonl. `destination`
 * is new, empty, or an earlier export. */
bool archive_export(const char *folder, const char *destination, struct archive_counts *counts,
                    struct err *err);
/* Adds the inputs and relations of an export, counting those that are new. The relations are served at once,
 * and verified as an old build's would be. It takes the state folder's lock. */
bool archive_import(const char *folder, const char *source, struct archive_counts *counts, struct err *err);
