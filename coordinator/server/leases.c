#include "coordinator/server/leases.h"

#include <assert.h>

#include "common/memory.h"

static uint64_t key_of(struct task task)
{
    return task.subject << 8 | task.kind;
}

struct lessee *lessee_create(size_t slot_count)
{
    struct lessee *lessee = must_alloc(1, sizeof *lessee + slot_count * sizeof(struct lease));
    lessee->slot_count = slot_count;
    return lessee;
}

size_t lessee_free_slots(const struct lessee *lessee)
{
    return lessee->slot_count - lessee->busy - lessee->stuck;
}

struct lease *lessee_find(struct lessee *lessee, uint64_t job)
{
    for (size_t i = 0; job && i < lessee->slot_count; i++)
        if (lessee->slots[i].job == job)
            return &lessee->slots[i];
    return NULL;
}

void leases_grant(struct leases *leases, struct lessee *lessee, const struct lease *terms)
{
    assert(lessee->busy < lessee->slot_count);
    struct lease *lease = lessee->slots;
    while (lease->job)
        lease++;
    *lease = *terms;
    lease->key = key_of(lease->task);
    HASH_ADD(hh, leases->table, key, sizeof lease->key, lease);
    lessee->busy++;
    lessee->is_running_alone = lease->is_alone;
}

void leases_end(struct leases *leases, struct lessee *lessee, struct lease *lease)
{
    HASH_DEL(leases->table, lease);
    lease->job = 0;
    lessee->busy--;
    lessee->is_running_alone = false;
}

const struct lease *leases_find(const struct leases *leases, struct task task)
{
    uint64_t key = key_of(task);
    struct lease *lease;
    HASH_FIND(hh, leases->table, &key, sizeof key, lease);
    return lease;
}

size_t leases_count(const struct leases *leases)
{
    return HASH_COUNT(leases->table);
}
