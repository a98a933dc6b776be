#include "coordinator/server/intake.h"

#include "coordinator/store/builds.h"
#include "coordinator/store/coverage.h"
#include "coordinator/store/crashes.h"
#include "coordinator/store/holdings.h"
#include "coordinator/store/kin.h"
#include "coordinator/store/results.h"

/* A search that is still not complete after this many is left as it is. */
enum { MAX_ROUNDS = 100 };

static void hold_known(const struct intake *intake, struct peer *worker, uint64_t input,
                       enum priority priority)
{
    struct result_row result;
    holdings_add(intake->store, input, worker->session.node->row);
    if (results_get(intake->store, input, &result))
        delivery_owe(intake->desk, worker, input);
    else if (priority != PRIORITY_ORDINARY)
        jobs_promote(intake->store, input, priority);
    if (priority == PRIORITY_WANTED)
        builds_note_wanted(intake->store, input);
}

static void pass_on_find(struct store *store, const struct input_message *find, uint64_t subject)
{
    store->facts.analyzer_finds++;
    if (find->outcome != OUTCOME_HANG)
        finds_add(store, &(struct find_row){.outcome = find->outcome,
                                            .subject = subject,
                                            .parent = corpus_find(store, &find->parent)});
}

/* Returns the input's id if it is new. */
static uint64_t take_queue_input(const struct intake *intake, struct peer *sender,
                                 const struct input_message *message, const struct digest *digest,
                                 const struct provenance *provenance)
{
    struct store *store = intake->store;
    bool is_held = sender->session.role == ROLE_WORKER;
    enum priority priority = message->wanted      ? PRIORITY_WANTED
                             : message->new_edges ? PRIORITY_NEW_EDGES
                                                  : PRIORITY_ORDINARY;
    store->facts.inputs_received++;
    uint64_t input = corpus_find(store, digest);
    if (input) {
        if (is_held)
            hold_known(intake, sender, input, priority);
        return 0;
    }
    struct lineage lineage = {corpus_find(store, &message->parent), corpus_find(store, &message->untrimmed)};
    input = corpus_add(store, digest, message->content, lineage, provenance);
    jobs_add(store, (struct task){JOB_ANALYZE, input}, priority, 0);
    if (is_held)
        holdings_add(store, input, sender->session.node->row);
    if (message->wanted)
        builds_note_wanted(store, input);
    return input;
}

void intake_input(const struct intake *intake, struct peer *sender, const struct input_message *input)
{
    struct digest digest = digest_of(input->content);
    struct provenance provenance = {fleet_hello(sender->session.node)->name, input->instance, input->name,
                                    intake->unix_ms};
    uint64_t added = input->outcome == OUTCOME_OK
                         ? take_queue_input(intake, sender, input, &digest, &provenance)
                         : crashes_add(intake->store, &digest, input->content, input->outcome, &provenance);
    if (added && sender->session.role == ROLE_ANALYZER)
        pass_on_find(intake->store, input, added);
}

void intake_holdings(const struct intake *intake, struct peer *worker, struct digest_list inputs, bool wanted)
{
    struct digest missing[MAX_DIGESTS_PER_MESSAGE];
    size_t missing_count = 0;
    for (size_t i = 0; i < inputs.count; i++) {
        uint64_t input = corpus_find(intake->store, &inputs.items[i]);
        if (input)
            hold_known(intake, worker, input, wanted ? PRIORITY_WANTED : PRIORITY_ORDINARY);
        else
            missing[missing_count++] = inputs.items[i];
    }
    if (missing_count)
        peers_send(intake->peers, worker,
                   &(struct message){.type = MESSAGE_MISSING, .digests = {missing, missing_count}});
}

/* Which round this analysis is on the current build; 0 if it adds nothing to what is stored. */
static uint64_t round_of(struct store *store, uint64_t input, const struct analysis *analysis)
{
    struct result_row known;
    if (!results_get(store, input, &known) || !result_is_current(store, &known))
        return 1;
    return known.complete || known.job == analysis->job ? 0 : known.rounds + 1;
}

static void store_result(const struct intake *intake, uint64_t input, size_t size,
                         const struct result_row *result, const struct analysis *analysis)
{
    struct store *store = intake->store;
    if (results_put(store, input, result, analysis->edges, analysis->memo))
        delivery_owe_holders(intake->desk, input);
    store->facts.analyses++;
    store->facts.analysis_executions += analysis->executions;
    store->facts.analysis_microseconds += analysis->microseconds;

    struct task task = {JOB_ANALYZE, input};
    jobs_remove(store, task);
    if (!result->complete && result->rounds < MAX_ROUNDS)
        jobs_add(store, task, PRIORITY_CONTINUE, result->rounds);
    if (result->outcome != OUTCOME_OK)
        return;
    coverage_add(store, input, size, analysis->edges, intake->unix_ms);
    if (result->rounds == 1)
        kin_index(store, input, corpus_content(store, input));
}

const char *intake_analysis(const struct intake *intake, const struct analysis *analysis)
{
    struct store *store = intake->store;
    uint64_t input = corpus_find(store, &analysis->input);
    /* Neither is the analyzer's fault: the build can change under a job, and a restore can lose its input. */
    if (!input || !digest_equal(&analysis->build, &store->build))
        return NULL;
    size_t size = corpus_get(store, input).size, relation_count;
    if (!relations_unpack(analysis->relations, size, NULL, &relation_count))
        return "analysis: relations are malformed or outside their input";
    struct result_row result = {
        .generation = store->facts.generation,
        .job = analysis->job,
        .outcome = analysis->outcome,
        .complete = analysis->complete || analysis->outcome != OUTCOME_OK,
        .rounds = round_of(store, input, analysis),
        .executions = analysis->executions,
        .microseconds = analysis->microseconds,
        .relation_count = relation_count,
        .relations = relation_count ? analysis->relations : (struct bytes){0},
    };
    if (result.rounds)
        store_result(intake, input, size, &result, analysis);
    return NULL;
}

void intake_replay(const struct intake *intake, const struct replay *replay)
{
    uint64_t crash = crashes_find(intake->store, &replay->input, OUTCOME_CRASH);
    if (!crash)
        return;
    crashes_record_replay(intake->store, crash, replay);
    jobs_remove(intake->store, (struct task){JOB_REPLAY, crash});
}
