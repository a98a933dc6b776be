/* names: what the names of AFL++'s folders and files say. They are only hints: content identifies an input.
 */
#pragma once

#include "proto/bytes.h"

enum folder_kind { FOLDER_QUEUE, FOLDER_CRASHES, FOLDER_HANGS, FOLDER_KIND_COUNT };

/* The folders in OUT that hold other hosts' inputs begin with this. They are not instances. */
#define SYNC_FOLDER_NAME "shiftwork-sync"

/* An instance of another engine has these two folders, in place of AFL++'s three. */
#define CORPUS_FOLDER_NAME "corpus"
#define ARTIFACTS_FOLDER_NAME "artifacts"
#define IMPORT_PREFIX "shiftwork-"      /* of the files that a worker puts in such a corpus */
#define ENGINE_FIND_PREFIX "op:engine," /* goes before the name of each other file there, when it is sent */

enum { NO_ENTRY = -1 };

struct entry_name {
    int32_t id;     /* or NO_ENTRY */
    int32_t parent; /* the id, in the same queue, that it was made from; or NO_ENTRY */
};

bool name_may_be_instance(const char *name);
/* True for "queue", "crashes" and "hangs", and for the dated folders that a resume makes of the last two. */
bool name_is_input_folder(const char *name, enum folder_kind *kind);
/* What a file in an engine's artifacts is. False for one that is no fault, such as a slow input. */
bool name_is_artifact(const char *name, enum folder_kind *kind);
bool name_is_input(const char *name, enum folder_kind kind);
struct entry_name name_parse_entry(const char *name);
/* False only if the name says that afl-fuzz kept the entry for a new hit count alone. */
bool name_may_have_new_edge(const char *name);
