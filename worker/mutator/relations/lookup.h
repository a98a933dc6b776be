/* lookup: finds the relations of the input that the fuzzer has picked: its own result, or what can be
 * carried from its untrimmed self or its ancestors if there is no result or that gives far more. */
#pragma once

#include "worker/local/note.h"
#include "worker/local/reader.h"

enum relation_source { SOURCE_NONE, SOURCE_RESULT, SOURCE_RELATIVE };

struct lookup_answer {
    struct annotated subject; /* borrowed until the next lookup of either kind */
    enum relation_source source;
    bool first_pick;
    bool wanted; /* the caller should send `want` */
    struct want_note want;
};

struct lookup;

struct lookup *lookup_create(struct local_reader *reader); /* borrows it; NULL when out of memory */
void lookup_destroy(struct lookup *lookup);                /* accepts NULL */

/* A new queue entry. `parent_path` may be NULL, or wrong. If the entry is the mutant in `mutant`, which may
 * be NULL, it keeps that draft's relations, its parent is `base_path` unless that is NULL, and the answer is
 * true. */
bool lookup_add_entry(struct lookup *lookup, const char *path, const char *parent_path,
                      const struct draft *mutant, const char *base_path);
/* The fuzzer may be about to trim and fuzz this entry. Cheap, as it mostly does not. */
void lookup_begin_pick(struct lookup *lookup, const char *path);
/* `input` is the fuzzer's copy of that entry. Its earlier stages, and our repairs under them, leave changes
 * there, so the file takes its place if that has the same size. */
struct lookup_answer lookup_relations(struct lookup *lookup, struct bytes input, uint64_t now_ms);
/* Reads an entry that the fuzzer has not picked. Its bytes and relations are borrowed until the next call on
 * `lookup`; there are none if it cannot be read. `is_first_time` has it look further for them. */
struct annotated lookup_unpicked(struct lookup *lookup, const char *path, bool is_first_time);
/* The same for the picked entry as it now is on disk, for the fuzzer's stages that come before ours. */
struct annotated lookup_pick_early(struct lookup *lookup);
/* Whether its file now has this size. That is how the end of trimming shows. */
bool lookup_pick_has_size(const struct lookup *lookup, size_t size);
