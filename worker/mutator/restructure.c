/* The operators that move whole records, or their whole content. */
#include "worker/mutator/operators.h"

enum { PICK_ATTEMPTS = 4, MAX_COPIES = 16 };

static const struct relation *relation_at(const struct edit *edit, int index)
{
    return &edit->draft->fields[index].relation;
}

static struct range whole(struct annotated source)
{
    return (struct range){0, (uint32_t)source.input.size};
}

/* The empty site just before or just after a record. */
static struct site beside(struct edit *edit, struct range record)
{
    uint32_t at = rng_one_in(&edit->rng, 2) ? record.start : record.end;
    return (struct site){{at, at}, edit_holder(edit, record)};
}

/* A record of the subject that the draft still has. A draft cannot be grafted from, as it moves under the
 * copy. */
static int pick_original(struct edit *edit, struct range *in_draft, struct range *in_subject)
{
    int index = edit_pick_record(edit, in_draft);
    if (index == NO_FIELD || (size_t)index >= edit->subject.relation_count ||
        !record_of(&edit->subject.relations[index], edit->subject.input.size, in_subject))
        return NO_FIELD;
    return index;
}

bool drop_record(struct edit *edit)
{
    struct range record;
    return edit_pick_record(edit, &record) != NO_FIELD &&
           draft_remove(edit->draft, record.start, range_size(record));
}

bool duplicate_record(struct edit *edit)
{
    struct range record, original;
    if (pick_original(edit, &record, &original) == NO_FIELD)
        return false;
    struct site site = beside(edit, record);
    if (!edit_replace(edit, site, edit->subject, original))
        return false;
    uint32_t more = rng_one_in(&edit->rng, 8) ? rng_below(&edit->rng, MAX_COPIES) : 0;
    /* Fields that widen are written later, so the site has not moved. */
    while (more > 0 && edit_replace(edit, site, edit->subject, original))
        more--;
    return true;
}

/* A record apart from `moved`; one with the same holder if that comes up soon. */
static bool pick_neighbour(struct edit *edit, struct range moved, struct range *neighbour)
{
    int holder = edit_holder(edit, moved);
    bool found = false;
    for (int attempt = 0; attempt < PICK_ATTEMPTS; attempt++) {
        struct range other;
        if (edit_pick_record(edit, &other) == NO_FIELD ||
            (other.start < moved.end && moved.start < other.end))
            continue;
        *neighbour = other;
        found = true;
        if (edit_holder(edit, other) == holder)
            break;
    }
    return found;
}

bool reorder_record(struct edit *edit)
{
    struct range record, original, neighbour;
    if (pick_original(edit, &record, &original) == NO_FIELD || !pick_neighbour(edit, record, &neighbour))
        return false;
    bool backwards = neighbour.start < record.start;
    uint32_t at = backwards ? neighbour.start : neighbour.end;
    if (!edit_replace(edit, (struct site){{at, at}, edit_holder(edit, neighbour)}, edit->subject, original))
        return false;
    return draft_remove(edit->draft, record.start + (backwards ? range_size(original) : 0),
                        range_size(record));
}

bool empty_record(struct edit *edit)
{
    int index = edit_pick_length(edit);
    if (index == NO_FIELD)
        return false;
    struct range content = content_of(relation_at(edit, index));
    return range_size(content) && draft_remove(edit->draft, content.start, range_size(content));
}

/* Of the same type as `record` three times in four. */
static const struct donor *pick_donor(struct edit *edit, int index, struct range record)
{
    const struct donor *donor = NULL;
    if (!rng_one_in(&edit->rng, 4)) {
        uint64_t header = record_header(relation_at(edit, index), record, draft_bytes(edit->draft));
        donor = donors_pick_alike(edit->donors, header, &edit->rng);
    }
    return donor ? donor : donors_pick(edit->donors, &edit->rng);
}

bool swap_content(struct edit *edit)
{
    int index = edit_pick_length(edit);
    if (index == NO_FIELD)
        return false;
    struct site site = {content_of(relation_at(edit, index)), index};
    const struct donor *donor = rng_one_in(&edit->rng, 4) ? NULL : donors_pick(edit->donors, &edit->rng);
    if (donor) /* now and then the whole record, which nests it */
        return edit_replace(edit, site, donor->record,
                            rng_one_in(&edit->rng, 4) ? whole(donor->record) : donor->content);
    int other = edit_pick_length(edit);
    return other != NO_FIELD && other != index && (size_t)other < edit->subject.relation_count &&
           edit_replace(edit, site, edit->subject, content_of(&edit->subject.relations[other]));
}

bool graft_record(struct edit *edit)
{
    struct range record;
    int index = edit_pick_record(edit, &record);
    const struct donor *donor = index == NO_FIELD ? NULL : pick_donor(edit, index, record);
    if (!donor)
        return false;
    struct site site =
        rng_one_in(&edit->rng, 2) ? beside(edit, record) : (struct site){record, edit_holder(edit, record)};
    return edit_replace(edit, site, donor->record, whole(donor->record));
}
