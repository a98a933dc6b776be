/* fleet: the workers and analyzers that the campaign knows, their last reports, and what those add up to. */
#pragma once

#include "common/named_totals.h"
#include "coordinator/store/jobs.h"
#include "proto/wire/codec.h"

/* A message that owns its memory. All zeros is none. */
struct kept_message {
    uint8_t *frame;
    size_t size;
    struct decoder decoder;
    struct message message;
};

struct fleet_node {
    uint64_t row;               /* in the nodes table; 0 if it joined while nothing could be written */
    struct kept_message hello;  /* its latest */
    struct kept_message report; /* none until this incarnation has sent one */
    char *address, *key_name;
    uint64_t first_seen_ms, last_seen_ms; /* Unix times */
    uint64_t joined;                      /* store_place_of() the mark with which it was first welcomed */
    bool said_goodbye;
    bool is_unsaved;

    /* The rest is not stored. */
    struct peer *peer;     /* NULL unless it is connected */
    struct task died_with; /* the job that it ran alone when its session was lost; subject 0 if none */
    struct seat_list offered_seats; /* in its last welcome; it owns them */
    uint64_t offered_ms, reported_ms;
};

/* Over every incarnation of every node, retired ones too. */
struct fleet_totals {
    struct worker_totals workers;
    struct analyzer_totals analyzers;
    struct named_totals operators, roles;
};

struct fleet {
    struct fleet_node **nodes; /* in the order in which they joined */
    size_t count, capacity;
    struct fleet_totals totals;
};

/* Replaces everything, and so every node pointer, with what is stored. All zeros is an empty fleet. */
void fleet_load(struct fleet *fleet, struct store *store);
/* Writes what has changed. Reports and totals are saved together, so a crash counts nothing twice. */
void fleet_save(struct fleet *fleet, struct store *store);
void fleet_clear(struct fleet *fleet);

struct fleet_node *fleet_find(const struct fleet *fleet, uint64_t node_id);
struct fleet_node *fleet_find_row(const struct fleet *fleet, uint64_t row);
/* The node that this hello names, added if it is new. */
struct fleet_node *fleet_join(struct fleet *fleet, const struct message *hello, const char *address,
                              const char *key_name, uint64_t unix_ms);
/* Returns the CPU time that the node has spent since its last report. `now_ms` is monotonic. */
uint64_t fleet_take_report(struct fleet *fleet, struct fleet_node *node, const struct message *report,
                           uint64_t now_ms);
/* Forgets the nodes that are not connected and were last seen before this time. */
void fleet_retire(struct fleet *fleet, struct store *store, uint64_t seen_before_ms);

static inline const struct hello *fleet_hello(const struct fleet_node *node)
{
    return &node->hello.message.hello;
}

/* Whether its process is there but has shown no progress for too long. A pid alone proves nothing. */
bool instance_is_frozen(const struct instance_report *instance);
bool instance_is_fuzzing(const struct instance_report *instance); /* running, and not frozen */
uint64_t instance_executions_per_second(const struct instance_report *instance);
/* Of the instances that are fuzzing, on the connected workers. */
uint64_t fleet_executions_per_second(const struct fleet *fleet);
