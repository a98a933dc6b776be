/* layout: where a worker and its mutators meet, and the version of what they exchange. */
#pragma once

#define LOCAL_FOLDER ".shiftwork" /* in OUT, beside the instances' folders */
#define LOCAL_DATABASE "relations.db"
#define LOCAL_SOCKET "mutator.sock"

enum { LOCAL_SCHEMA_VERSION = 1 };
#define FUZZER_NAME "fuzzer-%u" /* of each instance that we start, in OUT */
#define ENGINE_NAME "%s-%u"     /* the same for another engine, after its role */
/* Tells a mutator in another engine its OUT/NAME. */
#define FUZZER_FOLDER_VARIABLE "SHIFTWORK_FUZZER_FOLDER"
