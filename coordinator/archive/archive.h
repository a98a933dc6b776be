/* archive: taking a campaign out of its state folder, and bringing one in. Backups and exports only read, on
 * a connection of their own, so they work while the coordinator runs and never hold it up. */
#pragma once

#include "common/err.h"
#include "proto/bytes.h"

struct archive_counts {
    uint64_t inputs, with_relations, crashes, hangs;
    uint64_t edges, all_inputs; /* by a minimized export: what it keeps, and what it chose from */
    uint64_t groups;            /* by an import */
    uint64_t skipped,
        mended;      /* by an import: files that it could not take, and damaged ones that it replaced */
    bool is_partial; /* the call failed, but only for what it has logged: it did all the rest */
};

/* Makes `destination` a state folder with a copy of the database and the keys. An earlier backup there is
 * replaced only if it is of the same campaign, and once the new one is whole and verified. */
bool archive_backup(const char *folder, const char *destination, struct archive_counts *counts,
                    struct err *err);
/* Writes corpus/, crashes/ and hangs/, with files named by their digests, and the lists of them.
 * `destination` is new, empty, or an earlier export. It goes on past whatever is damaged. */
bool archive_export(const char *folder, const char *destination, struct archive_counts *counts,
                    struct err *err);
/* The same with only a few inputs that keep every edge, and no crashes. `destination` is new or empty. */
bool archive_export_minimized(const char *folder, const char *destination, struct archive_counts *counts,
                              struct err *err);
/* Adds the inputs, relations, crashes and groups of an export, counting those that are new, and mends damaged
 * ones with it. The relations are served at once, and verified as an old build's would be. It takes the state
 * folder's lock, and goes on past whatever is missing or damaged. */
bool archive_import(const char *folder, const char *source, struct archive_counts *counts, struct err *err);
