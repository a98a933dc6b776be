#include "coordinator/store/corpus.h"

#include "common/watch/names.h"
#include "coordinator/store/damage.h"

bool provenance_is_given(const struct provenance *provenance)
{
    return !*provenance->instance &&
           (strcmp(provenance->host, HOST_OF_ADDED) == 0 || strcmp(provenance->host, HOST_OF_IMPORTED) == 0);
}

/* Every new input lands on a random page of the index, so the index holds only six bytes of the digest. */
static struct db_value as_prefix(const struct digest *digest)
{
    uint64_t prefix = 0;
    encoding_read(ENCODING_BE, (struct bytes){digest->bytes, sizeof prefix}, &prefix);
    return as_number(prefix >> 17);
}

uint64_t corpus_find(struct store *store, const struct digest *digest)
{
    if (!digest_is_given(digest))
        return 0;
    return db_number(store->db, "SELECT id FROM inputs WHERE prefix = ? AND digest = ?",
                     VALUES(as_prefix(digest), as_digest(digest)));
}

uint64_t corpus_add(struct store *store, const struct digest *digest, struct bytes content,
                    struct lineage lineage, const struct provenance *provenance)
{
    uint64_t input = db_insert(store->db, "INSERT INTO inputs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                               VALUES(as_prefix(digest), as_digest(digest), as_number(content.size),
                                      as_number(lineage.parent), as_number(lineage.untrimmed),
                                      as_number(provenance->unix_ms), as_text(provenance->host),
                                      as_text(provenance->instance), as_text(provenance->name)));
    db_write(store->db, "INSERT INTO contents VALUES (?, ?)", VALUES(as_number(input), as_blob(content)));
    store->facts.inputs++;
    store->facts.input_bytes += content.size;
    return input;
}

struct input_row corpus_get(struct store *store, uint64_t input)
{
    sqlite3_stmt *row =
        db_row(store->db, "SELECT digest, size, parent, untrimmed, added FROM inputs WHERE id = ?",
               VALUES(as_number(input)));
    if (!row)
        return (struct input_row){0};
    return (struct input_row){
        row_digest(row, 0), row_number(row, 1), {row_number(row, 2), row_number(row, 3)}, row_number(row, 4)};
}

struct bytes corpus_content(struct store *store, uint64_t input)
{
    return damage_read(store, (struct task){JOB_ANALYZE, input});
}

#define SELECT_LISTED "SELECT id, parent, digest, size, host, instance, name, added"

static struct listed_input listed_from(sqlite3_stmt *row)
{
    return (struct listed_input){row_number(row, 0),
                                 row_number(row, 1),
                                 row_digest(row, 2),
                                 row_number(row, 3),
                                 {row_text(row, 4), row_text(row, 5), row_text(row, 6), row_number(row, 7)}};
}

bool corpus_describe(struct store *store, uint64_t input, struct listed_input *listed)
{
    sqlite3_stmt *row =
        db_row(store->db, SELECT_LISTED " FROM inputs WHERE id = ?", VALUES(as_number(input)));
    if (row)
        *listed = listed_from(row);
    return row != NULL;
}

bool corpus_is_seed(struct store *store, uint64_t input)
{
    struct listed_input listed;
    return corpus_describe(store, input, &listed) && !listed.parent &&
           !strstr(listed.provenance.name, ENGINE_FIND_PREFIX);
}

void corpus_visit(struct store *store, uint64_t before, bool only_with_relations,
                  bool (*visit)(void *context, const struct listed_input *input), void *context)
{
    static const char all[] = SELECT_LISTED " FROM inputs WHERE id < ? ORDER BY id DESC";
    static const char with_relations[] =
        SELECT_LISTED " FROM results INDEXED BY results_with_relations CROSS JOIN inputs ON id = input"
                      " WHERE relation_count > 0 AND input < ? ORDER BY input DESC";
    sqlite3_stmt *row =
        db_row(store->db, only_with_relations ? with_relations : all, VALUES(as_number(before)));
    for (; row; row = db_next(store->db, row)) {
        struct listed_input listed = listed_from(row);
        if (!visit(context, &listed))
            break;
    }
    db_end_rows(row);
}
