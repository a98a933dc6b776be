#include "worker/mutator/libfuzzer/front.h"

#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "worker/mutator/hash.h"
#include "worker/mutator/libfuzzer/known_inputs.h"
#include "worker/mutator/operators/mutant.h"
#include "worker/mutator/relations/repair.h"
#include "worker/mutator/schedule/pace.h"
#include "worker/mutator/schedule/yield.h"

enum {
    REMEMBERED_MUTANTS = 1 << 18, /* a find is nearly always picked within this many executions */
    ROUND_EXECUTIONS = 256,       /* of the engine's own, between two plans */
    CHORES_EVERY_US = 200000,
    DONORS_PER_CHORE = 16,
    PROMPT_FINDS = 16, /* are reported at once: a crash may end the process within its first second */
    HASH_SEED = 1,     /* with 0, the empty input would match every empty slot */
};

/* A mutant that comes back as a pick has joined the corpus. */
struct past_mutant {
    uint32_t check : 31;     /* the part of its hash that is not its place */
    uint32_t is_shorter : 1; /* than the pick, so the engine may keep it for that alone */
    trait_set used;          /* empty for the engine's */
};

/* The engine takes an input, and then stacks mutations on it. Ours have a depth of their own, so each starts
 * from that input again. */
struct pick {
    uint64_t hash;
    size_t size;
    bool is_ours;   /* it has relations, and the draw went our way */
    bool in_region; /* its mutants are made in the subject's open region */
    bool is_fresh;  /* it has had no mutant yet */
    bool repairs;
};

struct front {
    struct instance instance;
    engine_mutator *mutate;
    struct local_reader *reader;
    struct known_inputs *known;
    struct donors *donors;
    struct reporter reporter;
    struct engine_note note;
    struct yield yield;
    struct pace pace;
    struct subject subject;
    struct repair repair;
    struct mutation mutation;

    struct pick pick;
    uint64_t last_hash, last_us; /* of the last mutant, and when the engine asked for that */
    trait_set last_used;
    uint32_t planned, region_odds; /* ours for each round */
    uint64_t round_executions, round_us, chores_due_us;
    struct dictionary dictionary;
    struct past_mutant past[REMEMBERED_MUTANTS];
};

void front_destroy(struct front *front)
{
    if (!front)
        return;
    draft_destroy(front->mutation.draft);
    subject_free(&front->subject);
    repair_free(&front->repair);
    donors_destroy(front->donors);
    known_inputs_destroy(front->known);
    local_reader_destroy(front->reader);
    free(front);
}

static void plan(struct front *front)
{
    front->planned = yield_plan(&front->yield, pace_mutant_cost(&front->pace));
    front->region_odds = yield_region_odds(&front->yield, pace_region_cost(&front->pace));
}

struct front *front_create(const struct instance *instance, enum engine engine, engine_mutator *mutate,
                           uint64_t seed)
{
    struct front *front = calloc(1, sizeof *front);
    if (!front)
        return NULL;
    front->instance = *instance;
    front->mutate = mutate;
    front->note.engine = engine;
    front->mutation = (struct mutation){.draft = draft_create(),
                                        .donors = front->donors = donors_create(),
                                        .dictionary = &front->dictionary,
                                        .rng = {seed}};
    if (!front->mutation.draft || !front->donors ||
        !(front->reader = local_reader_create(instance->local_folder)) ||
        !(front->known = known_inputs_create(front->reader)) ||
        !subject_init(&front->subject, MAX_INPUT_BYTES) || !repair_init(&front->repair)) {
        front_destroy(front);
        return NULL;
    }
    for (size_t i = 0; i < instance->dictionary_count; i++)
        dictionary_load(&front->dictionary, instance->dictionaries[i]);
    yield_init(&front->yield);
    plan(front);
    reporter_start(&front->reporter, &front->instance);
    return front;
}

void front_report(struct front *front)
{
    front->reporter.report_due_ms = 0;
    reporter_tick(&front->reporter, clock_monotonic_ms());
    front->note.incarnation = front->reporter.totals.incarnation;
    reporter_tell_engine(&front->instance, &front->note);
}

/* Between picks only: donating opens regions in the subject. */
static void do_chores(struct front *front, uint64_t now_us)
{
    front->chores_due_us = now_us + CHORES_EVERY_US;
    struct annotated donor;
    for (int i = 0; i < DONORS_PER_CHORE && local_reader_take_donor(front->reader, &donor); i++)
        subject_donate(&front->subject, donor, front->donors);
    if (now_us / 1000 >= front->reporter.report_due_ms)
        front_report(front);
}

static struct past_mutant *past_of(struct front *front, uint64_t hash)
{
    return &front->past[hash % REMEMBERED_MUTANTS];
}

/* The engine also keeps inputs for a hit count, and ours would grow on those without end. So the usual size
 * is set only by the inputs of others. */
static void count_first_pick(struct front *front, struct bytes input, uint64_t hash)
{
    struct past_mutant *past = past_of(front, hash);
    bool is_find = past->check == hash >> 33;
    if (!is_find || !past->used)
        pace_count_useful(&front->pace, input.size);
    if (!is_find)
        return;
    if (!past->is_shorter) /* most of the rest have only a new hit count */
        yield_count_find(&front->yield, past->used, false);
    if (past->used)
        reporter_count_find(&front->reporter, past->used);
    else
        front->reporter.totals.fuzzer_finds++;
    if (past->used && front->reporter.totals.finds <= PROMPT_FINDS)
        front_report(front);
    *past = (struct past_mutant){0};
}

static bool has_checksum(struct annotated subject)
{
    for (size_t i = 0; i < subject.relation_count; i++)
        if (relation_is_checksum(&subject.relations[i]))
            return true;
    return false;
}

static void begin_pick(struct front *front, struct bytes input, uint64_t hash, uint64_t now_us)
{
    if (now_us >= front->chores_due_us)
        do_chores(front, now_us);
    bool is_first_hit;
    struct lookup_answer answer = known_inputs_pick(front->known, input, hash, now_us, &is_first_hit);
    reporter_count_lookup(&front->reporter, &answer);
    front->reporter.totals.first_pick_hits += is_first_hit; /* which `status` shows as the inputs used */
    if (answer.first_pick)
        count_first_pick(front, input, hash);
    struct rng *rng = &front->mutation.rng;
    uint32_t share =
        answer.subject.relation_count ? pace_mutant_count(&front->pace, input.size, front->planned) : 0;
    struct pick *pick = &front->pick;
    *pick = (struct pick){.hash = hash,
                          .size = input.size,
                          .is_ours = rng_below(rng, share + ROUND_EXECUTIONS) < share,
                          .is_fresh = true};
    if (pick->is_ours)
        subject_load(&front->subject, answer.subject);
    else if ((pick->repairs = has_checksum(answer.subject)))
        repair_load(&front->repair, answer.subject);
    if (pick->is_ours && front->subject.region_count && rng_below(rng, CERTAIN) < front->region_odds) {
        subject_open_region(&front->subject, rng);
        pick->in_region = front->subject.opened.annotated.relation_count != 0;
    }
}

/* The time from one call to the next is what the first one's mutant cost. */
static void count_time(struct front *front, uint64_t now_us)
{
    uint64_t elapsed_us = front->last_us ? now_us - front->last_us : 0;
    front->last_us = now_us;
    if (front->last_used) {
        pace_count_mutant(&front->pace, elapsed_us, front->last_used >> TRAIT_REGION & 1);
        return;
    }
    front->round_us += elapsed_us;
    if (++front->round_executions < ROUND_EXECUTIONS)
        return;
    yield_count_fuzzer_pick(&front->yield, front->round_executions);
    pace_count_fuzzer_pick(&front->pace, front->round_executions, front->round_us);
    front->round_executions = front->round_us = 0;
    plan(front);
}

static void follow_engine(struct front *front, struct bytes input)
{
    uint64_t hash = hash_bytes(HASH_SEED, input);
    if (front->pick.is_fresh && hash == front->pick.hash) /* it asks again, after we gave it nothing */
        return;
    uint64_t now_us = clock_monotonic_us();
    count_time(front, now_us);
    if (hash == front->last_hash) {
        front->pick.hash = hash;
        front->pick.is_fresh = true;
    } else {
        begin_pick(front, input, hash, now_us);
    }
}

static size_t hand_over(struct front *front, struct bytes mutant, trait_set used)
{
    front->pick.is_fresh = false;
    front->last_used = used;
    front->last_hash = hash_bytes(HASH_SEED, mutant);
    *past_of(front, front->last_hash) =
        (struct past_mutant){(uint32_t)(front->last_hash >> 33), mutant.size < front->pick.size, used};
    front->note.executions++;
    return mutant.size;
}

/* Returns its size, or 0. */
static size_t make_ours(struct front *front, struct bytes partner, uint8_t *out, size_t max_size)
{
    if (!front->pick.is_ours)
        return 0;
    const struct subject *subject = &front->subject;
    const struct origin *origin = front->pick.in_region ? &subject->opened : &subject->stored;
    size_t size = subject->stored.draft->size,
           limit = pace_size_limit(&front->pace, size, &front->mutation.rng);
    limit = limit < max_size ? limit : max_size;
    front->mutation.partner = partner;
    trait_set used = mutant_make(&front->mutation, origin, &front->yield.mix,
                                 origin->draft->size + (limit > size ? limit - size : 0));
    struct bytes mutant = draft_bytes(front->mutation.draft);
    if (!used || mutant.size > max_size)
        return 0;
    used |= subject->region_count && !front->pick.in_region ? 1U << TRAIT_BESIDE_REGION : 0;
    yield_count_mutant(&front->yield, used);
    reporter_count_mutant(&front->reporter, used);
    memcpy(out, mutant.data, mutant.size);
    return hand_over(front, mutant, used);
}

size_t front_mutate(struct front *front, uint8_t *data, size_t size, size_t max_size)
{
    if (size > MAX_INPUT_BYTES)
        return front->mutate(data, size, max_size);
    follow_engine(front, (struct bytes){data, size});
    size_t made = make_ours(front, (struct bytes){0}, data, max_size);
    if (made)
        return made;
    size = front->mutate(data, size, max_size);
    if (front->pick.repairs)
        repair_apply(&front->repair, data, size);
    return hand_over(front, (struct bytes){data, size}, 0);
}

size_t front_cross(struct front *front, struct bytes input, struct bytes partner, uint8_t *out,
                   size_t max_size)
{
    if (input.size > MAX_INPUT_BYTES || partner.size > MAX_INPUT_BYTES)
        return 0;
    follow_engine(front, input);
    return make_ours(front, partner, out, max_size);
}
