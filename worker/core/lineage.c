#include "worker/core/lineage.h"

#include <stdlib.h>

#include "common/memory.h"
#include "proto/rng.h"

enum { PAGES = 1024, PAGE_SLOTS = 512 }; /* 20 MiB when every page is in use */

struct slot {
    uint32_t folder_serial; /* 0: empty */
    int32_t id;
    struct digest digest;
};

struct lineage {
    struct slot *pages[PAGES];
};

struct lineage *lineage_create(void)
{
    return must_alloc(1, sizeof(struct lineage));
}

void lineage_destroy(struct lineage *lineage)
{
    for (size_t i = 0; i < PAGES; i++)
        free(lineage->pages[i]);
    free(lineage);
}

/* A queue's entries lie side by side, so a small campaign touches few pages. */
static struct slot *slot_for(struct lineage *lineage, uint32_t folder_serial, int32_t id)
{
    uint64_t index = rng_mix(folder_serial) + (uint64_t)id;
    struct slot **page = &lineage->pages[index / PAGE_SLOTS % PAGES];
    if (!*page)
        *page = must_alloc(PAGE_SLOTS, sizeof **page);
    return &(*page)[index % PAGE_SLOTS];
}

static struct digest look_up(struct lineage *lineage, uint32_t folder_serial, int32_t id,
                             const struct digest *other_than)
{
    const struct slot *slot = slot_for(lineage, folder_serial, id);
    bool is_there = id != NO_ENTRY && slot->folder_serial == folder_serial && slot->id == id;
    return is_there && !digest_equal(&slot->digest, other_than) ? slot->digest : (struct digest){{0}};
}

struct relatives lineage_add(struct lineage *lineage, const struct sighting *entry,
                             const struct digest *digest)
{
    struct entry_name name = name_parse_entry(entry->name);
    struct relatives relatives = {look_up(lineage, entry->folder_serial, name.parent, digest),
                                  look_up(lineage, entry->folder_serial, name.id, digest)};
    if (name.id != NO_ENTRY)
        *slot_for(lineage, entry->folder_serial, name.id) =
            (struct slot){entry->folder_serial, name.id, *digest};
    return relatives;
}
