#include "proto/wire/schema.h"

#include "proto/wire/edges.h"

/* Numbers fit the signed integers of SQLite and JSON, and tallies leave room to be added up. */
#define MAX_NUMBER ((uint64_t)INT64_MAX)
#define MAX_TALLY ((uint64_t)1 << 52)

#define FIELD(owner, member, wire_type, limit)                                                               \
    .key = #member, .type = (wire_type), .offset = offsetof(struct owner, member), .max = (limit)
#define FLAG(owner, member) FIELD(owner, member, WIRE_BOOL, 1)
#define NUMBER(owner, member) FIELD(owner, member, WIRE_NUMBER, MAX_NUMBER)
#define TALLY(owner, member) FIELD(owner, member, WIRE_NUMBER, MAX_TALLY)
#define CHOICE(owner, member, last) FIELD(owner, member, WIRE_ENUM, last)
#define NAME(owner, member) FIELD(owner, member, WIRE_TEXT, MAX_NAME_BYTES)
#define TEXT(owner, member) FIELD(owner, member, WIRE_TEXT, MAX_TEXT_BYTES)
#define BYTES(owner, member, limit) FIELD(owner, member, WIRE_BYTES, limit)
#define DIGEST(owner, member) FIELD(owner, member, WIRE_DIGEST, DIGEST_BYTES)
#define NESTED(owner, member, fields) FIELD(owner, member, WIRE_STRUCT, 0), .members = (fields)
#define LIST(owner, member, item, fields, limit)                                                             \
    FIELD(owner, member, WIRE_STRUCTS, limit), .members = (fields), .item_size = sizeof(struct item)

/* clang-format off */
static const struct wire_field no_fields[] = {{0}};

static const struct wire_field digests_fields[] = {
    {.key = "digests", .type = WIRE_DIGESTS, .max = MAX_DIGESTS_PER_MESSAGE},
    {0},
};

static const struct wire_field mark_fields[] = {
    {NUMBER(mark, epoch)},
    {NUMBER(mark, serial)},
    {0},
};

static const struct wire_field sanitizer_build_fields[] = {
    {DIGEST(sanitizer_build, build)},
    {NAME(sanitizer_build, name)},
    {FIELD(sanitizer_build, sanitizers, WIRE_NUMBER, ALL_SANITIZERS)},
    {0},
};

static const struct wire_field seat_request_fields[] = {
    {FIELD(seat_request, mains, WIRE_NUMBER, 1)},
    {FIELD(seat_request, secondaries, WIRE_NUMBER, MAX_SEATS_PER_HOST)},
    {0},
};

static const struct wire_field hello_fields[] = {
    {NUMBER(hello, protocol)},
    {CHOICE(hello, role, ROLE_CLIENT)},
    {NUMBER(hello, node)},
    {NUMBER(hello, incarnation)},
    {NAME(hello, name)},
    {NAME(hello, version)},
    {NESTED(hello, mark, mark_fields)},
    {DIGEST(hello, build)},
    {TEXT(hello, target)},
    {FIELD(hello, slots, WIRE_NUMBER, MAX_SLOTS)},
    {TALLY(hello, search_version)},
    {FLAG(hello, takes_sizes)},
    {TALLY(hello, triage_version)},
    {LIST(hello, sanitizer_builds, sanitizer_build, sanitizer_build_fields, MAX_SANITIZER_BUILDS)},
    {FLAG(hello, has_build_id)},
    {NESTED(hello, seats, seat_request_fields)},
    {0},
};

static const struct wire_field welcome_fields[] = {
    {NUMBER(welcome, protocol)},
    {NAME(welcome, version)},
    {NUMBER(welcome, campaign)},
    {NESTED(welcome, mark, mark_fields)},
    {FLAG(welcome, resync)},
    {FLAG(welcome, paused)},
    {NUMBER(welcome, sync_interval_ms)},
    {FIELD(welcome, seats, WIRE_NUMBERS, MAX_SEATS_PER_HOST + 1)},
    {0},
};

static const struct wire_field refusal_fields[] = {
    {CHOICE(refusal, code, INT32_MAX)},
    {TEXT(refusal, reason)},
    {TEXT(refusal, fix)},
    {0},
};

static const struct wire_field ack_fields[] = {
    {NUMBER(ack, through)},
    {NESTED(ack, mark, mark_fields)},
    {0},
};

static const struct wire_field rejection_fields[] = {
    {NUMBER(rejection, number)},
    {TEXT(rejection, reason)},
    {0},
};

static const struct wire_field input_fields[] = {
    {BYTES(input_message, content, MAX_INPUT_BYTES)},
    {CHOICE(input_message, outcome, OUTCOME_HANG)},
    {DIGEST(input_message, parent)},
    {DIGEST(input_message, untrimmed)},
    {FLAG(input_message, new_edges)},
    {FLAG(input_message, wanted)},
    {NAME(input_message, instance)},
    {NAME(input_message, name)},
    {0},
};

static const struct wire_field fetch_fields[] = {
    {CHOICE(fetch, kind, FETCH_SAMPLE)},
    {NUMBER(fetch, cursor)},
    {0},
};

static const struct wire_field fetched_fields[] = {
    {CHOICE(fetched, kind, FETCH_SAMPLE)},
    {NUMBER(fetched, cursor)},
    {FLAG(fetched, more)},
    {NUMBER(fetched, corpus_cursor)},
    {0},
};

static const struct wire_field relations_fields[] = {
    {DIGEST(relations_message, input)},
    {BYTES(relations_message, content, MAX_INPUT_BYTES)},
    {FIELD(relations_message, size, WIRE_NUMBER, MAX_INPUT_BYTES)},
    {BYTES(relations_message, relations, MAX_PACKED_BYTES)},
    {FLAG(relations_message, complete)},
    {FLAG(relations_message, sample)},
    {0},
};

static const struct wire_field delivery_fields[] = {
    {BYTES(delivery, content, MAX_INPUT_BYTES)},
    {CHOICE(delivery, outcome, OUTCOME_HANG)},
    {FLAG(delivery, seed)},
    {0},
};

static const struct wire_field batch_input_fields[] = {
    {BYTES(batch_input, content, MAX_INPUT_BYTES)},
    {0},
};

static const struct wire_field job_fields[] = {
    {NUMBER(job, id)},
    {CHOICE(job, kind, JOB_SANITIZE)},
    {BYTES(job, content, MAX_INPUT_BYTES)},
    {BYTES(job, relative, MAX_INPUT_BYTES)},
    {BYTES(job, relative_relations, MAX_PACKED_BYTES)},
    {BYTES(job, relative_memo, MAX_MEMO_BYTES)},
    {FLAG(job, relative_from_other_build)},
    {NUMBER(job, budget_ms)},
    {NUMBER(job, budget_executions)},
    {FLAG(job, alone)},
    {FLAG(job, is_seed)},
    {BYTES(job, knowledge, MAX_KNOWLEDGE_BYTES)},
    {TALLY(job, runs)},
    {TEXT(job, signature)},
    {DIGEST(job, sanitizer_build)},
    {LIST(job, batch, batch_input, batch_input_fields, MAX_BATCH_INPUTS)},
    {FLAG(job, has_backlog)},
    {0},
};

static const struct wire_field known_edges_fields[] = {
    {BYTES(known_edges, edges, MAX_MESSAGE_BYTES)},
    {0},
};

static const struct wire_field analysis_fields[] = {
    {NUMBER(analysis, job)},
    {DIGEST(analysis, input)},
    {DIGEST(analysis, build)},
    {CHOICE(analysis, outcome, OUTCOME_HANG)},
    {FLAG(analysis, complete)},
    {BYTES(analysis, relations, MAX_PACKED_BYTES)},
    {BYTES(analysis, edges, MAX_MESSAGE_BYTES)},
    {BYTES(analysis, memo, MAX_MEMO_BYTES)},
    {TALLY(analysis, executions)},
    {TALLY(analysis, microseconds)},
    {FLAG(analysis, is_unfamiliar)},
    {BYTES(analysis, knowledge, MAX_KNOWLEDGE_BYTES)},
    {FIELD(analysis, novel, WIRE_DIGESTS, MAX_BATCH_INPUTS)},
    {FIELD(analysis, familiar, WIRE_DIGESTS, MAX_BATCH_INPUTS)},
    {0},
};

static const struct wire_field code_place_fields[] = {
    {NAME(code_place, function)},
    {NAME(code_place, source)},
    {TALLY(code_place, line)},
    {TALLY(code_place, line_in_function)},
    {0},
};

static const struct wire_field replay_fields[] = {
    {NUMBER(replay, job)},
    {DIGEST(replay, input)},
    {DIGEST(replay, build)},
    {TALLY(replay, runs)},
    {TALLY(replay, crashes)},
    {NUMBER(replay, signal)},
    {TEXT(replay, signature)},
    {NAME(replay, title)},
    {TEXT(replay, report)},
    {TEXT(replay, command)},
    {FLAG(replay, is_hang)},
    {FLAG(replay, is_minimized)},
    {BYTES(replay, minimized, MAX_INPUT_BYTES)},
    {FIELD(replay, sanitizers, WIRE_NUMBER, ALL_SANITIZERS)},
    {CHOICE(replay, access, ACCESS_EXECUTE)},
    {FLAG(replay, is_near_null)},
    {NAME(replay, message)},
    {LIST(replay, frames, code_place, code_place_fields, MAX_CODE_PLACES)},
    {0},
};

static const struct wire_field sanitized_fields[] = {
    {NUMBER(sanitized, job)},
    {FIELD(sanitized, crashing, WIRE_DIGESTS, MAX_BATCH_INPUTS)},
    {TALLY(sanitized, microseconds)},
    {0},
};

static const struct wire_field failure_fields[] = {
    {NUMBER(failure, job)},
    {DIGEST(failure, input)},
    {FLAG(failure, blameless)},
    {TEXT(failure, reason)},
    {0},
};

static const struct wire_field request_fields[] = {
    {NAME(request, verb)},
    {FIELD(request, arguments, WIRE_TEXT, MAX_ARGUMENTS_BYTES)},
    {0},
};

static const struct wire_field reply_fields[] = {
    {FLAG(reply, ok)},
    {BYTES(reply, body, MAX_MESSAGE_BYTES)},
    {TEXT(reply, fix)},
    {0},
};

static const struct wire_field named_count_fields[] = {
    {NAME(named_count, name)},
    {TALLY(named_count, executions)},
    {TALLY(named_count, finds)},
    {TALLY(named_count, cpu_ms)},
    {0},
};

static const struct wire_field mutator_fields[] = {
    {TALLY(mutator_counts, lookups)},
    {TALLY(mutator_counts, hits)},
    {TALLY(mutator_counts, carried)},
    {TALLY(mutator_counts, first_picks)},
    {TALLY(mutator_counts, first_pick_hits)},
    {TALLY(mutator_counts, inputs_used)},
    {TALLY(mutator_counts, executions)},
    {TALLY(mutator_counts, finds)},
    {TALLY(mutator_counts, analyzer_finds)},
    {0},
};

static const struct wire_field instance_fields[] = {
    {NAME(instance_report, name)},
    {NAME(instance_report, afl_version)},
    {NAME(instance_report, trouble)},
    {CHOICE(instance_report, state, INSTANCE_STOPPED)},
    {FLAG(instance_report, supervised)},
    {FLAG(instance_report, mutator_loaded)},
    {FLAG(instance_report, frameshift_on)},
    {NUMBER(instance_report, pid)},
    {TALLY(instance_report, restarts)},
    {NUMBER(instance_report, quiet_ms)},
    {TALLY(instance_report, executions)},
    {TALLY(instance_report, executions_per_second)},
    {TALLY(instance_report, queue_size)},
    {TALLY(instance_report, finds)},
    {TALLY(instance_report, edges)},
    {TALLY(instance_report, crashes)},
    {TALLY(instance_report, hangs)},
    {TALLY(instance_report, consumed)},
    {NESTED(instance_report, mutator, mutator_fields)},
    {DIGEST(instance_report, build)},
    {TALLY(instance_report, settled_edges)},
    {FLAG(instance_report, needs_no_mutator)},
    {NAME(instance_report, role)},
    {CHOICE(instance_report, engine, ENGINE_LIBAFL)},
    {TALLY(instance_report, seat)},
    {DIGEST(instance_report, target_build)},
    {0},
};

static const struct wire_field worker_totals_fields[] = {
    {TALLY(worker_totals, files_seen)},
    {TALLY(worker_totals, files_oversized)},
    {TALLY(worker_totals, executions)},
    {TALLY(worker_totals, finds)},
    {NESTED(worker_totals, mutator, mutator_fields)},
    {0},
};

static const struct wire_field worker_report_fields[] = {
    {NESTED(worker_report, totals, worker_totals_fields)},
    {LIST(worker_report, operators, named_count, named_count_fields, MAX_NAMED_COUNTS)},
    {LIST(worker_report, instances, instance_report, instance_fields, MAX_REPORTED_INSTANCES)},
    {NAME(worker_report, folder)},
    {NAME(worker_report, trouble)},
    {TALLY(worker_report, cores)},
    {TALLY(worker_report, unsent)},
    {TALLY(worker_report, delivered)},
    {TALLY(worker_report, consumed)},
    {NUMBER(worker_report, sync_stalled_ms)},
    {NUMBER(worker_report, disk_free_bytes)},
    {NUMBER(worker_report, disk_total_bytes)},
    {LIST(worker_report, roles, named_count, named_count_fields, MAX_NAMED_COUNTS)},
    {0},
};

static const struct wire_field analyzer_totals_fields[] = {
    {TALLY(analyzer_totals, jobs)},
    {TALLY(analyzer_totals, executions)},
    {TALLY(analyzer_totals, busy_ms)},
    {TALLY(analyzer_totals, finds)},
    {TALLY(analyzer_totals, crashing_probes)},
    {TALLY(analyzer_totals, restarts)},
    {0},
};

static const struct wire_field analyzer_report_fields[] = {
    {NESTED(analyzer_report, totals, analyzer_totals_fields)},
    {FIELD(analyzer_report, jobs, WIRE_NUMBERS, 2 * MAX_SLOTS)},
    {NAME(analyzer_report, trouble)},
    {0},
};
/* clang-format on */

static const char *check_relations_of(struct bytes relations, size_t input_size)
{
    size_t count;
    return relations_unpack(relations, input_size, NULL, &count)
               ? NULL
               : "relations are malformed or outside their input";
}

static const char *check_edges(struct bytes edges)
{
    return edges_are_valid(edges) ? NULL : "edges are malformed";
}

static const char *check_knowledge(struct bytes knowledge)
{
    return knowledge_is_valid(knowledge) ? NULL : "knowledge is not a whole number of facts";
}

static const char *check_hello(const struct message *message)
{
    const struct hello *hello = &message->hello;
    if (hello->role != ROLE_CLIENT && (!hello->node || !hello->incarnation))
        return "no node id or incarnation";
    if (hello->role == ROLE_ANALYZER && (!hello->slots || !digest_is_given(&hello->build)))
        return "an analyzer must give its slots and build";
    return NULL;
}

static const char *check_relations(const struct message *message)
{
    const struct relations_message *body = &message->relations;
    return check_relations_of(body->relations, body->content.size ? body->content.size : body->size);
}

static const char *check_job(const struct message *message)
{
    const char *problem = check_relations_of(message->job.relative_relations, message->job.relative.size);
    return problem ? problem : check_knowledge(message->job.knowledge);
}

static const char *check_known_edges(const struct message *message)
{
    return check_edges(message->known_edges.edges);
}

/* The relations are left to the receiver, which knows the input's size. */
static const char *check_analysis(const struct message *message)
{
    const char *problem = check_edges(message->analysis.edges);
    return problem ? problem : check_knowledge(message->analysis.knowledge);
}

static const char *check_replay(const struct message *message)
{
    return message->replay.crashes > message->replay.runs ? "more crashes than runs" : NULL;
}

const struct wire_message wire_messages[MESSAGE_TYPE_COUNT] = {
    [MESSAGE_HELLO] = {.name = "hello", .fields = hello_fields, .check = check_hello},
    [MESSAGE_WELCOME] = {.name = "welcome", .fields = welcome_fields},
    [MESSAGE_REFUSAL] = {.name = "refusal", .fields = refusal_fields},
    [MESSAGE_ACK] = {.name = "ack", .fields = ack_fields},
    [MESSAGE_PING] = {.name = "ping", .fields = no_fields},
    [MESSAGE_GOODBYE] = {.name = "goodbye", .fields = no_fields},
    [MESSAGE_REJECTION] = {.name = "rejection", .fields = rejection_fields},
    [MESSAGE_INPUT] = {.name = "input", .fields = input_fields, .durable = true},
    [MESSAGE_HOLD] = {.name = "hold", .fields = digests_fields, .durable = true},
    [MESSAGE_WANT] = {.name = "want", .fields = digests_fields},
    [MESSAGE_MISSING] = {.name = "missing", .fields = digests_fields},
    [MESSAGE_FETCH] = {.name = "fetch", .fields = fetch_fields},
    [MESSAGE_FETCHED] = {.name = "fetched", .fields = fetched_fields},
    [MESSAGE_RELATIONS] = {.name = "relations", .fields = relations_fields, .check = check_relations},
    [MESSAGE_FIND] = {.name = "find", .fields = delivery_fields},
    [MESSAGE_SHARED] = {.name = "shared", .fields = delivery_fields},
    [MESSAGE_WORKER_REPORT] = {.name = "worker_report", .fields = worker_report_fields},
    [MESSAGE_JOB] = {.name = "job", .fields = job_fields, .check = check_job},
    [MESSAGE_KNOWN_EDGES] = {.name = "known_edges", .fields = known_edges_fields, .check = check_known_edges},
    [MESSAGE_ANALYSIS] = {.name = "analysis",
                          .fields = analysis_fields,
                          .durable = true,
                          .check = check_analysis},
    [MESSAGE_REPLAY] = {.name = "replay", .fields = replay_fields, .durable = true, .check = check_replay},
    [MESSAGE_FAILURE] = {.name = "failure", .fields = failure_fields, .durable = true},
    [MESSAGE_ANALYZER_REPORT] = {.name = "analyzer_report", .fields = analyzer_report_fields},
    [MESSAGE_REQUEST] = {.name = "request", .fields = request_fields},
    [MESSAGE_REPLY] = {.name = "reply", .fields = reply_fields},
    [MESSAGE_SANITIZED] = {.name = "sanitized", .fields = sanitized_fields, .durable = true},
};

const char *message_type_name(enum message_type type)
{
    return wire_messages[type].name;
}

bool message_is_durable(enum message_type type)
{
    return wire_messages[type].durable;
}

const char *role_name(enum role role)
{
    static const char *const names[] = {"worker", "analyzer", "client"};
    return names[role];
}
