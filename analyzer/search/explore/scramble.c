#include "analyzer/search/explore/scramble.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

struct range {
    uint32_t start, end;
};

static bool may_change(const struct workspace *w, uint32_t pos)
{
    uint8_t state = w->states[pos];
    return !w->in_field[pos] && state != BYTE_LIVE && state != BYTE_TRIED && state != BYTE_SPENT;
}

/* Keeps the change if it is harmless. */
static bool try_range(struct workspace *w, uint8_t *scrambled, struct range range)
{
    workspace_load_checksums(w);
    memcpy(w->probe->data, scrambled, w->input.size);
    bool has_changed = false;
    for (uint32_t pos = range.start; pos < range.end; pos++) {
        if (may_change(w, pos)) {
            w->probe->data[pos] ^= (uint8_t)(1 + rng_below(&w->rng, UINT8_MAX));
            has_changed = true;
        }
    }
    if (!has_changed)
        return true;
    struct reading reading = workspace_run(w);
    if (reading.lost || reading.harm >= HARM_TOTAL)
        return false;
    memcpy(scrambled + range.start, w->probe->data + range.start, range.end - range.start);
    return true;
}

/* By halves, the large ones first. */
uint8_t *scramble_input(struct workspace *w, uint64_t runs)
{
    uint8_t *scrambled = must_copy(w->input.data, w->input.size);
    struct range *queue = must_alloc(2 * runs + 1, sizeof *queue);
    size_t count = 0;
    queue[count++] = (struct range){0, (uint32_t)w->input.size};
    uint64_t limit = workspace_limit(w, runs);
    for (size_t next = 0; next < count && count < 2 * runs && !workspace_must_stop(w); next++) {
        struct range range = queue[next];
        uint32_t middle = range.start + (range.end - range.start) / 2;
        if (!try_range(w, scrambled, range) && middle > range.start) {
            queue[count++] = (struct range){range.start, middle};
            queue[count++] = (struct range){middle, range.end};
        }
    }
    workspace_restore_limit(w, limit);
    free(queue);
    return scrambled;
}
