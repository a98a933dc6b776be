#include "analyzer/search/sweep.h"

#include <stdlib.h>
#include <string.h>

#include "analyzer/search/prove.h"
#include "analyzer/search/sense.h"
#include "common/memory.h"

enum {
    BLOCK_BYTES = 256,
    SCAN_RUNS = 600, /* per batch, so that experiments begin before a large input is all scanned */
    CONTEXTS = 1 << 12,
    SAME_CONTEXT_LIMIT =
        6, /* unexplained live bytes in one context, after which its others are passed over */
};

/* What has come of the bytes that stand after the same two bytes, and have the same value. */
struct context {
    uint32_t live, inert;
};

struct batch {
    uint32_t *positions;
    size_t count;
    struct context contexts[CONTEXTS];
};

static struct context *context_of(struct batch *batch, struct bytes input, uint32_t pos)
{
    uint32_t word = input.data[pos] | (pos > 0 ? input.data[pos - 1] << 8 : 0) |
                    (pos > 1 ? input.data[pos - 2] << 16 : 0);
    return &batch->contexts[(word * 2654435761U >> 16) % CONTEXTS];
}

static bool is_wanted(const struct lab *lab, const struct shapes *shapes, enum sweep_kind kind, uint32_t pos)
{
    if (lab->states[pos] != BYTE_UNTESTED || lab->in_field[pos])
        return false;
    if (kind == SWEEP_FAMILIAR)
        return guess_is_familiar(lab, shapes, pos);
    return kind == SWEEP_NUMBERS ? guess_is_possible(lab, pos) : lab->input.data[pos] == 0;
}

static void gather_block(const struct lab *lab, const struct shapes *shapes, enum sweep_kind kind,
                         size_t block, struct batch *batch)
{
    for (uint32_t pos = (uint32_t)block * BLOCK_BYTES;
         pos < (block + 1) * BLOCK_BYTES && pos < lab->input.size; pos++) {
        if (!is_wanted(lab, shapes, kind, pos))
            continue;
        struct context *context = context_of(batch, lab->input, pos);
        if (kind == SWEEP_FAMILIAR || lab->input.size < 4 * BLOCK_BYTES || context->inert > context->live ||
            context->live++ < SAME_CONTEXT_LIMIT)
            batch->positions[batch->count++] = pos;
    }
}

static size_t reverse_bits(size_t number, unsigned bits)
{
    size_t reversed = 0;
    for (; bits > 0; bits--, number >>= 1)
        reversed = reversed << 1 | (number & 1);
    return reversed;
}

/* Headers and trailers first. Counting with the bits reversed then spreads any first part of the rest evenly.
 */
static void gather(const struct lab *lab, const struct shapes *shapes, enum sweep_kind kind,
                   struct batch *batch)
{
    batch->count = 0;
    memset(batch->contexts, 0, sizeof batch->contexts);
    for (uint32_t pos = 0; pos < lab->input.size && lab->input.size >= 4 * BLOCK_BYTES; pos++) {
        struct context *context = context_of(batch, lab->input, pos);
        context->live += lab->harms[pos] && !lab->in_field[pos];
        context->inert += lab->states[pos] == BYTE_INERT;
    }
    size_t last = (lab->input.size - 1) / BLOCK_BYTES;
    unsigned bits = 0;
    while ((size_t)1 << bits < last)
        bits++;
    gather_block(lab, shapes, kind, 0, batch);
    if (last > 0)
        gather_block(lab, shapes, kind, last, batch);
    for (size_t i = 1; i < (size_t)1 << bits; i++)
        if (reverse_bits(i, bits) < last)
            gather_block(lab, shapes, kind, reverse_bits(i, bits), batch);
}

/* Leaves most of what the stage may spend for the experiments. */
static void scan(struct lab *lab, const struct batch *batch)
{
    uint64_t stop_at = lab->stop_at;
    uint64_t spent = trial_executions(lab->trial);
    uint64_t share = (stop_at - spent) / 3 + 1;
    lab->stop_at = spent + (share < SCAN_RUNS ? share : SCAN_RUNS);
    sense_bytes(lab, batch->positions, batch->count, 1);
    lab->stop_at = stop_at;
}

static bool has_live_byte(const struct lab *lab)
{
    for (size_t pos = 0; pos < lab->input.size; pos++)
        if (lab->states[pos] == BYTE_LIVE && !lab->in_field[pos])
            return true;
    return false;
}

static void replace_state(struct lab *lab, enum byte_state from, enum byte_state to)
{
    for (size_t pos = 0; pos < lab->input.size; pos++)
        if (lab->states[pos] == from)
            lab->states[pos] = (uint8_t)to;
}

size_t sweep(struct lab *lab, struct shapes *shapes, struct guesses *guesses, enum sweep_kind kind,
             int lowest_score, uint32_t *progress)
{
    struct batch batch;
    batch.positions = must_alloc(lab->input.size, sizeof *batch.positions);
    size_t proved = 0;
    for (bool first = true; !lab_must_stop(lab); first = false) {
        /* A search that was cut short among its experiments finishes those before it scans further. */
        if (!*progress) {
            gather(lab, shapes, kind, &batch);
            if (!batch.count && !first)
                break;
            scan(lab, &batch);
        }
        if (has_live_byte(lab))
            proved += prove_guesses(lab, shapes, guesses, lowest_score, progress);
        if (lab_must_stop(lab))
            break;
        *progress = 0;
        if (lowest_score < SCORE_LIKELY)
            replace_state(lab, BYTE_LIVE, BYTE_SPENT);
    }
    free(batch.positions);
    return proved;
}

void sweep_close(struct lab *lab)
{
    replace_state(lab, BYTE_LIVE, BYTE_SPENT);
    replace_state(lab, BYTE_UNTESTED, BYTE_SPENT);
}
