/* folder: the state folder as files: where it is, who may write to it, and what is left over in it. */
#pragma once

#include "common/err.h"

#define STORE_FILE_NAME "campaign.db"
#define STORE_LOCK_NAME "coordinator.lock"

bool folder_has(const char *folder, const char *name);

/* The folder of the campaign that --state names, which may be the fuzzers' output folder. The caller frees
 * it. */
char *folder_of_state(const char *state);
/* Creates the folder if need be, checks that a database is safe there, and takes its lock. Returns the lock's
 * descriptor, or -1; err->code is then EWOULDBLOCK if another process has the lock. */
int folder_take_state(const char *folder, struct err *err);
/* After a backup is copied over the database, SQLite would apply the old one's write-ahead log to it. Call
 * this with the lock, and with no connection to `database_path` open. */
void folder_drop_foreign_log(const char *database_path);
