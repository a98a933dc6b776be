#include "coordinator/status/reasons.h"

const struct reason_kind reason_kinds[REASON_COUNT] = {
    [REASON_COORDINATOR_STOPPED] = {.code = "coordinator_stopped",
                                    .advice = "to resume, repeat the `shiftwork run` or `shiftwork "
                                              "coordinator` command that started the campaign"},
    [REASON_COORDINATOR_UNREACHABLE] =
        {.code = "coordinator_unreachable",
         .advice = "check that it is running, and check the endpoint, the key and the firewall"},
    [REASON_INTAKE_PAUSED] =
        {.code = "intake_paused",
         .advice =
             "free some space on the coordinator's disk; intake resumes by itself, and nothing is lost"},
    [REASON_DISK_LOW] =
        {.code = "disk_low",
         .advice = "free some space on that disk, or enlarge it: afl-fuzz exits when it cannot write"},
    [REASON_NO_WORKER] =
        {.code = "no_worker",
         .advice = "start `shiftwork worker` on each fuzzing host, or give the coordinator --watch OUT"},
    [REASON_NO_ANALYZER] = {.code = "no_analyzer",
                            .advice = "start one: shiftwork analyzer --connect ENDPOINT -- TARGET"},
    [REASON_NO_FUZZER] =
        {.code = "no_fuzzer",
         .advice =
             "start afl-fuzz with that folder as its -o, or give the worker the folder that the fuzzers use"},
    [REASON_WORKER_LOST] = {.code = "worker_lost",
                            .advice = "check that host and its network; if it is gone for good, this clears "
                                      "when a new worker takes its place, or after --forget-after"},
    [REASON_WORKER_TROUBLE] =
        {.code = "worker_trouble",
         .advice = "check that host's disk and the worker's log; it recovers by itself once it can write"},
    [REASON_FUZZER_FAILED] =
        {.code = "fuzzer_failed",
         .advice = "read its log in OUT/.shiftwork/logs/, and try the target with `shiftwork doctor`"},
    [REASON_FUZZER_STOPPED] =
        {.code = "fuzzer_stopped",
         .advice = "resume it with `afl-fuzz -i -`, or move its folder out of the output folder"},
    [REASON_FUZZER_FROZEN] =
        {.code = "fuzzer_frozen",
         .advice =
             "see whether the process is stopped (kill -CONT) or the host is swapping; otherwise restart it"},
    [REASON_MUTATOR_MISSING] = {.code = "mutator_missing",
                                .advice = "restart it with AFL_CUSTOM_MUTATOR_LIBRARY set; `shiftwork doctor "
                                          "OUT` prints the exact command. For another engine, preload or "
                                          "link libshiftwork-libfuzzer, and do not strip the program"},
    [REASON_BUILTIN_FRAMESHIFT] =
        {.code = "builtin_frameshift",
         .advice =
             "restart it with AFL_FRAMESHIFT_DISABLE=1, so that it does not repeat the analyzers' work"},
    [REASON_SYNC_STALLED] = {.code = "sync_stalled",
                             .advice = "check that a fuzzer there runs with -M or -S and without "
                                       "AFL_NO_SYNC; AFL_SYNC_TIME sets how often it imports"},
    [REASON_ANALYZER_LOST] = {.code = "analyzer_lost",
                              .advice = "restart it; its jobs go to the others, and this clears when a new "
                                        "analyzer takes its place, or after --forget-after"},
    [REASON_ANALYZER_TROUBLE] =
        {.code = "analyzer_trouble",
         .advice = "read that analyzer's log, and try the target on its host with `shiftwork doctor`"},
    [REASON_ANALYZER_EDGES_LOW] =
        {.code = "analyzer_edges_low",
         .advice =
             "the analyzers do not run the target as that fuzzer does: compare its arguments and @@, -e, -f, "
             "-t, -m, AFL_TARGET_ENV, AFL_PRELOAD, the working folder and any mutator's post_process"},

    [REASON_NODE_REFUSED] = {.code = "node_refused",
                             .advice = "if the node is yours, its own log names the fix",
                             .is_note = true},
    [REASON_OLD_BUILD] =
        {.code = "old_build",
         .advice = "put the campaign's build on that host and restart its fuzzers; if the host has the newer "
                   "one, move the campaign with `shiftwork build`",
         .is_note = true},
    [REASON_BACKLOG_OLD] =
        {.code = "backlog_old",
         .advice = "add analyzers, or lower --budget; inputs that a fuzzer asks for go first meanwhile",
         .is_note = true},
    [REASON_INPUTS_DAMAGED] = {.code = "inputs_damaged",
                               .advice =
                                   "check the coordinator's disk; a worker that still holds them sends them "
                                   "again, and `shiftwork import` takes them from an earlier export",
                               .is_note = true},
    [REASON_INPUTS_SET_ASIDE] = {.code = "inputs_set_aside",
                                 .advice = "`status --json` lists them under set_aside; they are still "
                                           "fuzzed, and are tried again on the next build",
                                 .is_note = true},
    [REASON_NO_RELATIONS] =
        {.code = "no_relations",
         .advice = "add well-formed seeds; `shiftwork doctor` says whether this target is likely to gain",
         .is_note = true},
    [REASON_COVERAGE_PLATEAU] =
        {.code = "coverage_plateau",
         .advice = "add seeds, a dictionary or a CmpLog build, or spend the machines on another target",
         .is_note = true},
};
