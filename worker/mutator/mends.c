#include "worker/mutator/mends.h"

#include <stdlib.h>
#include <string.h>

#include "worker/mutator/load.h"

enum { MAX_WAITING = 256, MAX_MENDED_BYTES = 64 << 10 };

struct mends {
    struct bytes waiting[MAX_WAITING]; /* owned */
    size_t count;
    /* Working space. */
    struct draft *draft;
    struct relation checksums[MAX_RELATIONS];
    uint8_t find[MAX_MENDED_BYTES + 1];
};

struct mends *mends_create(void)
{
    struct mends *mends = calloc(1, sizeof *mends);
    if (!mends)
        return NULL;
    mends->draft = draft_create();
    if (mends->draft)
        return mends;
    free(mends);
    return NULL;
}

void mends_destroy(struct mends *mends)
{
    if (!mends)
        return;
    for (size_t i = 0; i < mends->count; i++)
        free((void *)mends->waiting[i].data);
    draft_destroy(mends->draft);
    free(mends);
}

void mends_consider(struct mends *mends, const char *path, struct annotated parent)
{
    struct annotated find = {.relations = mends->checksums};
    for (size_t i = 0; i < parent.relation_count; i++)
        if (relation_is_checksum(&parent.relations[i]))
            mends->checksums[find.relation_count++] = parent.relations[i];
    if (find.relation_count == 0 || parent.input.size > MAX_MENDED_BYTES || mends->count == MAX_WAITING)
        return;
    find.input = load_path(path, mends->find, sizeof mends->find);
    if (find.input.size != parent.input.size)
        return;
    draft_load(mends->draft, find);
    draft_write(mends->draft);
    struct bytes mended = draft_bytes(mends->draft);
    if (bytes_equal(mended, find.input) || bytes_equal(mended, parent.input))
        return;
    mended.data = bytes_copy(mended);
    if (mended.data)
        mends->waiting[mends->count++] = mended;
}

size_t mends_count(const struct mends *mends)
{
    return mends->count;
}

void mends_take(struct mends *mends, struct draft *draft)
{
    struct bytes mended = mends->waiting[--mends->count];
    draft_load(draft, (struct annotated){.input = mended});
    free((void *)mended.data);
}
