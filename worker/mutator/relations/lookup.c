#include "worker/mutator/relations/lookup.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/carry.h"
#include "worker/mutator/load.h"
#include "worker/mutator/relations/entries.h"

enum {
    WANT_INTERVAL_MS = 1000, /* per entry */
    MAX_GENERATIONS = 8, /* to look back at a first pick: a seed's deep search ends after its children's */
    GUESS_MARGIN = 2,    /* how many times a result's relations a guess needs, to be used instead */
};

struct lookup {
    struct local_reader *reader;
    struct entries *entries;
    char path[PATH_MAX]; /* of the picked entry */
    int untrimmed_fd; /* trimming replaces the file, so a descriptor keeps the old bytes without reading them
                       */
    struct relation relations[MAX_RELATIONS];
    size_t relation_count;
    /* Working space. */
    struct relation result[MAX_RELATIONS], relative_relations[MAX_RELATIONS], carried[MAX_RELATIONS];
    struct alignment alignment;
    uint8_t file[MAX_INPUT_BYTES], unpicked[MAX_INPUT_BYTES];
};

struct lookup *lookup_create(struct local_reader *reader)
{
    struct lookup *lookup = calloc(1, sizeof *lookup);
    if (!lookup)
        return NULL;
    lookup->reader = reader;
    lookup->untrimmed_fd = -1;
    lookup->entries = entries_create();
    if (lookup->entries)
        return lookup;
    free(lookup);
    return NULL;
}

static void forget_untrimmed(struct lookup *lookup)
{
    if (lookup->untrimmed_fd >= 0)
        close(lookup->untrimmed_fd);
    lookup->untrimmed_fd = -1;
}

void lookup_destroy(struct lookup *lookup)
{
    if (!lookup)
        return;
    forget_untrimmed(lookup);
    entries_destroy(lookup->entries);
    free(lookup);
}

bool lookup_add_entry(struct lookup *lookup, const char *path, const char *parent_path,
                      const struct draft *mutant, const char *base_path)
{
    struct entry *entry = entries_find(lookup->entries, path);
    if (parent_path)
        entries_set_parent(lookup->entries, entry, parent_path);
    if (!mutant || !bytes_equal(load_path(path, lookup->file, MAX_INPUT_BYTES), draft_bytes(mutant)))
        return false;
    if (base_path)
        entries_set_parent(lookup->entries, entry, base_path);
    struct digest content = digest_of(draft_bytes(mutant));
    entries_set_guess(lookup->entries, entry, &content, lookup->carried,
                      draft_relations(mutant, lookup->carried));
    return true;
}

void lookup_begin_pick(struct lookup *lookup, const char *path)
{
    forget_untrimmed(lookup);
    snprintf(lookup->path, sizeof lookup->path, "%s", path);
    if (!entries_find(lookup->entries, path)->picked)
        lookup->untrimmed_fd = load_open(path);
}

/* The result for `content`, or else the guess that `entry` has for it. */
static struct annotated recall(struct lookup *lookup, struct bytes content, const struct entry *entry)
{
    struct digest digest = digest_of(content);
    struct annotated known = {content, lookup->relative_relations, 0};
    if (!local_reader_result(lookup->reader, &digest, content.size, lookup->relative_relations,
                             &known.relation_count))
        known.relation_count = entry_guess(entry, &digest, lookup->relative_relations);
    return known;
}

/* Takes the relations that `relative` can give, if they are more than we have. `entry` is the relative's. */
static void carry_from(struct lookup *lookup, struct bytes relative, const struct entry *entry,
                       struct bytes input)
{
    if (relative.size == 0 || bytes_equal(relative, input))
        return;
    struct annotated known = recall(lookup, relative, entry);
    if (known.relation_count <= lookup->relation_count)
        return;
    size_t count = carry_relations(known, input, &lookup->alignment, lookup->carried);
    if (count <= lookup->relation_count)
        return;
    memcpy(lookup->relations, lookup->carried, count * sizeof *lookup->carried);
    lookup->relation_count = count;
}

static void carry_from_ancestors(struct lookup *lookup, const struct entry *entry, struct bytes input,
                                 unsigned generations)
{
    for (; generations > 0 && entry->parent_path; generations--) {
        struct bytes parent = load_path(entry->parent_path, lookup->file, MAX_INPUT_BYTES);
        entry = entries_find(lookup->entries, entry->parent_path);
        carry_from(lookup, parent, entry, input);
    }
}

/* An entry whose relations are being looked for. */
struct question {
    struct entry *entry;
    struct bytes input;
    struct digest digest;
    int untrimmed_fd; /* or -1 */
    bool is_first_time;
};

static void guess_relations(struct lookup *lookup, const struct question *q)
{
    lookup->relation_count = entry_guess(q->entry, &q->digest, lookup->relations);
    carry_from(lookup, load_fd(q->untrimmed_fd, lookup->file, MAX_INPUT_BYTES), q->entry, q->input);
    carry_from_ancestors(lookup, q->entry, q->input, q->is_first_time ? MAX_GENERATIONS : 1);
    entries_set_guess(lookup->entries, q->entry, &q->digest, lookup->relations, lookup->relation_count);
}

static size_t offsets_in(const struct relation *relations, size_t count)
{
    size_t offsets = 0;
    for (size_t i = 0; i < count; i++)
        offsets += (relations[i].flags & RELATION_OFFSET) != 0;
    return offsets;
}

/* The result is in lookup->result. A quick search may have found far less than a relative's deep one, or have
 * lost an offset, which breaks every resize before its target. */
static void choose_result_or_guess(struct lookup *lookup, const struct question *q, size_t result_count)
{
    if (q->is_first_time)
        guess_relations(lookup, q);
    else
        lookup->relation_count = entry_guess(q->entry, &q->digest, lookup->relations);
    if (lookup->relation_count > GUESS_MARGIN * result_count ||
        (lookup->relation_count > result_count &&
         offsets_in(lookup->relations, lookup->relation_count) > offsets_in(lookup->result, result_count)))
        return;
    memcpy(lookup->relations, lookup->result, result_count * sizeof *lookup->result);
    lookup->relation_count = result_count;
    entries_settle(lookup->entries, q->entry);
}

/* Leaves them in lookup->relations. */
static enum relation_source find_relations(struct lookup *lookup, const struct question *q)
{
    size_t result_count = 0;
    if (local_reader_result(lookup->reader, &q->digest, q->input.size, lookup->result, &result_count)) {
        choose_result_or_guess(lookup, q, result_count);
        return SOURCE_RESULT;
    }
    guess_relations(lookup, q);
    return lookup->relation_count ? SOURCE_RELATIVE : SOURCE_NONE;
}

struct lookup_answer lookup_relations(struct lookup *lookup, struct bytes input, uint64_t now_ms)
{
    struct bytes file = load_path(lookup->path, lookup->unpicked, MAX_INPUT_BYTES);
    if (file.size && file.size == input.size)
        input = file;
    struct entry *entry = entries_find(lookup->entries, lookup->path);
    struct question q = {entry, input, digest_of(input), lookup->untrimmed_fd, !entry->picked};
    entry->picked = true;
    struct lookup_answer answer = {
        .source = find_relations(lookup, &q), .first_pick = q.is_first_time, .want.input = q.digest};
    answer.subject = (struct annotated){input, lookup->relations, lookup->relation_count};
    answer.wanted = answer.source != SOURCE_RESULT && now_ms >= entry->want_due_ms;
    if (answer.wanted) {
        entry->want_due_ms = now_ms + WANT_INTERVAL_MS;
        snprintf(answer.want.entry, sizeof answer.want.entry, "%s", entry_name(lookup->path));
    }
    return answer;
}

static struct annotated look_up_file(struct lookup *lookup, const char *path, int untrimmed_fd,
                                     bool is_first_time)
{
    struct bytes input = load_path(path, lookup->unpicked, MAX_INPUT_BYTES);
    if (input.size == 0)
        return (struct annotated){0};
    struct question q = {entries_find(lookup->entries, path), input, digest_of(input), untrimmed_fd,
                         is_first_time};
    find_relations(lookup, &q);
    return (struct annotated){input, lookup->relations, lookup->relation_count};
}

struct annotated lookup_unpicked(struct lookup *lookup, const char *path, bool is_first_time)
{
    return look_up_file(lookup, path, -1, is_first_time);
}

struct annotated lookup_pick_early(struct lookup *lookup)
{
    return look_up_file(lookup, lookup->path, lookup->untrimmed_fd,
                        !entries_find(lookup->entries, lookup->path)->picked);
}

bool lookup_pick_has_size(const struct lookup *lookup, size_t size)
{
    struct stat file;
    return stat(lookup->path, &file) == 0 && (size_t)file.st_size == size;
}
