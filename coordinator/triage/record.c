#include "coordinator/triage/record.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/memory.h"
#include "coordinator/status/group_json.h"
#include "coordinator/store/crashes.h"
#include "coordinator/store/jobs.h"
#include "coordinator/store/members.h"
#include "coordinator/store/rechecks.h"
#include "coordinator/triage/likeness.h"

static char *frames_of(const struct replay *replay)
{
    json_t *frames = json_array();
    for (size_t i = 0; i < replay->frames.count; i++)
        json_array_append_new(frames, code_place_json(&replay->frames.items[i]));
    char *text = json_dumps(frames, JSON_COMPACT);
    json_decref(frames);
    return text;
}

void record_describe(struct group *group, const struct replay *replay)
{
    group->signal = replay->signal;
    group->is_hang = replay->is_hang;
    group->sanitizers = replay->sanitizers;
    group->access = replay->access;
    group->is_near_null = replay->is_near_null;
    group_set_text(&group->signature, replay->signature);
    group_set_text(&group->title, replay->title);
    group_set_text(&group->message, replay->message);
    group_set_text(&group->command, replay->command);
    group_set_text(&group->report, replay->report);
    free(group->frames);
    group->frames = frames_of(replay);
}

bool record_lacks_sanitizer(const struct store *store, const struct group *group)
{
    return (group->sanitizers & ~store->facts.abilities) != 0;
}

/* By its place, so that another campaign gives the same bug the same one. */
static void give_fingerprint(struct store *store, struct group *group)
{
    char *place = likeness_place(group);
    for (uint64_t repeat = 0; !repeat || groups_with_fingerprint(store, group->fingerprint); repeat++) {
        char *text = repeat ? must_format("%s #%" PRIu64, place, repeat) : must_format("%s", place);
        group_set_fingerprint(group, text);
        free(text);
    }
    free(place);
}

static void note_seen(struct store *store, struct group *group)
{
    group->seen = true;
    group->has_new_sanitizer_build = false;
    group->abilities = store->facts.abilities;
    group->last_build = store->build;
    groups_add_signature(store, group->id, group->signature);
}

static void note_new_bug(struct store *store)
{
    store->facts.announcements++;
    store->facts.last_bug_cpu_ms = store->facts.cpu_ms;
}

void record_open(struct store *store, struct group *group)
{
    give_fingerprint(store, group);
    group->first_build = store->build;
    groups_add(store, group);
    note_seen(store, group);
    note_new_bug(store);
}

void record_unmark(struct group *group)
{
    group->is_known = group->is_in_baseline = false;
}

static void regress(struct store *store, struct group *group)
{
    /* It was never fixed: only the baseline's one input had stopped working. */
    if (group->is_in_baseline && digest_equal(&group->fixed_build, &store->build)) {
        group->state = GROUP_OPEN;
        group->fixed_build = (struct digest){{0}};
        return;
    }
    group->state = GROUP_REGRESSED;
    group->regressions++;
    group->is_announced = false;
    record_unmark(group);
    note_new_bug(store);
}

void record_smallest(struct store *store, struct group *group, uint64_t crash)
{
    struct crash_row row;
    if (!crashes_get(store, crash, &row))
        return;
    group->smallest = crash;
    group->smallest_size = row.size;
    groups_set_minimized(store, group->id, (struct bytes){0});
    if (!group->is_hang && *group->signature && abilities_include_triage(store->facts.abilities))
        jobs_add(store, (struct task){JOB_MINIMIZE, group->id}, PRIORITY_MINIMIZE, 0);
}

void record_seen(struct store *store, struct group *group, uint64_t crash, const struct replay *replay)
{
    bool was_fixed = group->state == GROUP_FIXED;
    if (group->seen || (record_lacks_sanitizer(store, group) && !was_fixed)) {
        groups_add_signature(store, group->id, replay->signature);
        return;
    }
    if (was_fixed)
        regress(store, group);
    if (group->sanitizers != replay->sanitizers) { /* what was flaky may be sure under a sanitizer */
        group->runs = replay->runs;
        group->reproduced = replay->crashes;
    }
    record_describe(group, replay);
    note_seen(store, group);
    record_smallest(store, group, crash);
}

void record_fixed(struct store *store, struct group *group)
{
    group->state = GROUP_FIXED;
    group->fixed_build = store->build;
}

static void take_over(struct group *heir, const struct group *group, bool is_same_place)
{
    if (group->first_seen_ms < heir->first_seen_ms) {
        heir->first_seen_ms = group->first_seen_ms;
        heir->first_build = group->first_build;
    }
    if (group->last_seen_ms > heir->last_seen_ms)
        heir->last_seen_ms = group->last_seen_ms;
    if (!is_same_place || group->state == GROUP_FIXED || heir->state == GROUP_REGRESSED)
        return;
    heir->is_known |= group->is_known;
    heir->is_in_baseline |= group->is_in_baseline;
    if (!*heir->note)
        group_set_text(&heir->note, group->note);
}

void record_merge(struct store *store, struct group *group, uint64_t successor, bool is_same_place)
{
    struct group heir = {0};
    if (successor == group->id || !groups_get(store, successor, &heir))
        return;
    members_move_all(store, group, &heir);
    take_over(&heir, group, is_same_place);
    groups_save(store, &heir);
    group_clear(&heir);
    group->merged_into = successor;
    rechecks_remove(store, group->id);
    jobs_remove(store, (struct task){JOB_MINIMIZE, group->id});
}
