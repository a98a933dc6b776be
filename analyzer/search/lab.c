#include "analyzer/search/lab.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

/* A resize has its own small effect on a run, so some harm may remain in a probe that is whole. */
static const double DEFAULT_RESTORE_THRESHOLD = 0.75;

struct lab *lab_create(struct executor executor, struct search_settings settings)
{
    struct draft *probe = draft_create();
    if (!probe)
        return NULL;
    struct lab *lab = must_alloc(1, sizeof *lab);
    lab->trial = trial_create(executor);
    lab->settings = settings;
    lab->probe = probe;
    lab->findings = must_alloc(MAX_RELATIONS, sizeof *lab->findings);
    lab->loaded = must_alloc(MAX_RELATIONS, sizeof *lab->loaded);
    lab->states = must_alloc(MAX_INPUT_BYTES, sizeof *lab->states);
    lab->harms = must_alloc(MAX_INPUT_BYTES, sizeof *lab->harms);
    lab->in_field = must_alloc(MAX_INPUT_BYTES, sizeof *lab->in_field);
    return lab;
}

void lab_destroy(struct lab *lab)
{
    if (!lab)
        return;
    trial_destroy(lab->trial);
    draft_destroy(lab->probe);
    free(lab->findings);
    free(lab->loaded);
    free(lab->states);
    free(lab->harms);
    free(lab->in_field);
    free(lab);
}

void lab_begin(struct lab *lab, struct bytes input)
{
    lab->input = input;
    lab->finding_count = lab->checksum_count = 0;
    lab->stop_at = UINT64_MAX;
    memset(lab->states, BYTE_UNTESTED, input.size);
    memset(lab->harms, 0, input.size * sizeof *lab->harms);
    memset(lab->in_field, 0, input.size);
}

bool lab_must_stop(const struct lab *lab)
{
    return trial_is_over(lab->trial) || trial_executions(lab->trial) >= lab->stop_at;
}

bool lab_matters(const struct lab *lab, uint32_t harm)
{
    if (trial_is_over(lab->trial))
        return false;
    if (lab->settings.loss_threshold > 0)
        return harm >= lab->settings.loss_threshold * trial_own_edges(lab->trial) * HARM_OF_EDGE && harm > 0;
    return harm > trial_noise(lab->trial);
}

bool lab_is_restored(const struct lab *lab, uint32_t harm, uint32_t broken_harm)
{
    if (harm >= HARM_TOTAL || !lab_matters(lab, broken_harm))
        return false;
    /* A crash says that the probe was broken, but not how badly. */
    uint32_t most = (trial_own_edges(lab->trial) + 1) * HARM_OF_EDGE;
    if (broken_harm >= UINT16_MAX && broken_harm > most)
        broken_harm = most / 2;
    double threshold = lab->settings.restore_threshold;
    return harm <= (1 - (threshold > 0 ? threshold : DEFAULT_RESTORE_THRESHOLD)) * broken_harm;
}

bool lab_is_free(const struct lab *lab, const struct relation *relation)
{
    for (unsigned i = 0; i < relation->width; i++)
        if (lab->in_field[relation->pos + i])
            return false;
    return true;
}

size_t lab_first_at(const struct lab *lab, uint32_t pos)
{
    size_t low = 0;
    size_t high = lab->finding_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (lab->findings[middle].relation.pos < pos)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool lab_add(struct lab *lab, const struct relation *relation, uint8_t witness)
{
    if (lab->finding_count >= MAX_RELATIONS - MAX_GUESSED || !relation_holds(relation, lab->input) ||
        !lab_is_free(lab, relation))
        return false;
    struct finding finding = {*relation, witness, false};
    struct finding *slot = &lab->findings[lab_first_at(lab, relation->pos)];
    memmove(slot + 1, slot, (size_t)(lab->findings + lab->finding_count - slot) * sizeof *slot);
    *slot = finding;
    lab->finding_count++;
    if (lab->patience)
        lab->stop_at = trial_executions(lab->trial) + lab->patience;
    lab->checksum_count += relation_is_checksum(&slot->relation);
    memset(lab->in_field + slot->relation.pos, 1, slot->relation.width);
    return true;
}

void lab_remove(struct lab *lab, size_t index)
{
    struct finding *slot = &lab->findings[index];
    memset(lab->in_field + slot->relation.pos, 0, slot->relation.width);
    lab->checksum_count -= relation_is_checksum(&slot->relation);
    memmove(slot, slot + 1, (--lab->finding_count - index) * sizeof *slot);
}

const struct relation *lab_enclosing(const struct lab *lab, uint32_t start, uint32_t end)
{
    const struct relation *best = NULL;
    for (size_t i = 0; i < lab->finding_count; i++) {
        const struct relation *r = &lab->findings[i].relation;
        bool is_offset = r->start == 0 && r->end < lab->input.size;
        if (r->start <= start && end <= r->end && !is_offset && !relation_is_checksum(r) &&
            (!best || r->end - r->start < best->end - best->start))
            best = r;
    }
    return best;
}

bool lab_crosses_known(const struct lab *lab, const struct relation *relation)
{
    for (size_t i = 0; relation->start > 0 && i < lab->finding_count; i++) {
        const struct relation *r = &lab->findings[i].relation;
        bool leaves = r->start < relation->start && relation->start < r->end && r->end < relation->end;
        bool enters = relation->start < r->start && r->start < relation->end && relation->end < r->end;
        if ((leaves || enters) && r->start > 0 && !relation_is_checksum(r))
            return true;
    }
    return false;
}

size_t lab_load(struct lab *lab, const struct relation *guessed, size_t guessed_count)
{
    for (size_t i = 0; i < lab->finding_count; i++)
        lab->loaded[i] = lab->findings[i].relation;
    if (guessed_count)
        memcpy(lab->loaded + lab->finding_count, guessed, guessed_count * sizeof *guessed);
    draft_load(lab->probe, (struct annotated){lab->input, lab->loaded, lab->finding_count + guessed_count});
    return lab->finding_count;
}

void lab_load_checksums(struct lab *lab)
{
    size_t count = 0;
    for (size_t i = 0; count < lab->checksum_count; i++)
        if (relation_is_checksum(&lab->findings[i].relation))
            lab->loaded[count++] = lab->findings[i].relation;
    draft_load(lab->probe, (struct annotated){lab->input, lab->loaded, count});
}

struct reading lab_run(struct lab *lab)
{
    draft_write(lab->probe);
    return trial_run(lab->trial, draft_bytes(lab->probe));
}
