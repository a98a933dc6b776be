/* fuzzing: what `worker` and `run` share: a loop with a worker on it, the fuzzers that it may start, and the
 * way from a signal to a clean stop. */
#pragma once

#include "analyzer/target/program.h"
#include "cli/command.h"
#include "cli/role_sections.h"
#include "cli/seeds.h"
#include "common/heartbeat.h"
#include "worker/fuzzers/fuzzers.h"
#include "worker/worker.h"

struct fuzzing_settings {
    struct worker_settings worker;
    struct fuzzer_settings fuzzers;
    struct target_settings target;
    struct heartbeat_settings heartbeat;
};

/* -o, for a struct worker_settings. */
extern const struct option_spec out_options[];

struct fuzzing {
    const struct fuzzing_settings *settings;
    struct recipe recipe;          /* its count is 0 when there are no fuzzers to start */
    struct target_settings target; /* with --afl-args, and afl-fuzz's version */
    struct target_description description;
    struct role_sections sections;
    struct roster_plan roles;
    struct roster *roster;
    struct worker_settings worker_settings; /* with the seats that the roster lacks */
    bool is_analyzable, is_persistent;
    const char *seeds; /* NULL: resume, or fetch some */
    char *unpacked_seeds;
    struct seed_trial trial;
    const char *seeds_of_resume; /* or NULL */

    uv_loop_t loop;
    uv_timer_t time_limit;
    struct supervisor *supervisor;
    struct worker *worker;
    struct fuzzers *fuzzers;
    uint64_t stop_asked_ms; /* 0 until then */
    bool is_hurried;        /* by a second signal */
    bool is_drained;
};

struct fuzzing_plan {
    char *const *target; /* NULL: start no fuzzers */
    struct config_file config;
    unsigned default_count;
    bool has_build_id;
    bool is_in_fleet; /* seeds may come from the coordinator, and inputs from other hosts */
};

/* Checks the settings, tries the target on its seeds, and starts the worker. After EXIT_DONE, call
 * fuzzing_close(). The settings and the target are borrowed. */
enum exit_status fuzzing_open(struct fuzzing *fuzzing, const struct fuzzing_settings *settings,
                              struct fuzzing_plan plan, struct err *err);
/* Starts the fuzzers, and runs until a signal, the time limit, fuzzing_ask_to_stop() or their own end.
 * False if afl-fuzz refused to start. */
bool fuzzing_run(struct fuzzing *fuzzing, struct err *err);
void fuzzing_ask_to_stop(struct fuzzing *fuzzing);

/* Runs the loop until `is_done`, which is asked again after each uv_stop(), or until the user hurries us. */
void fuzzing_wait(struct fuzzing *fuzzing, bool (*is_done)(const void *context), const void *context);
void fuzzing_stop_fuzzers(struct fuzzing *fuzzing);
/* Sends what the coordinator lacks, until `limit_ms` after the stop was asked for. */
void fuzzing_drain(struct fuzzing *fuzzing, uint64_t limit_ms);
void fuzzing_stop_worker(struct fuzzing *fuzzing);
/* Kills what still runs, and runs the loop until every handle on it is closed. */
void fuzzing_close(struct fuzzing *fuzzing);
