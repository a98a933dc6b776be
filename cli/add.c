#include <inttypes.h>
#include <stdio.h>

#include "cli/campaign.h"
#include "cli/command.h"
#include "cli/inputs/batches.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/phrase.h"
#include "coordinator/add_request.h"
#include "coordinator/status/document.h"

enum { POLL_MS = 100 };

struct settings {
    struct campaign_address campaign;
    bool json, keeps_zips;
    uint64_t wait_s;
};

static const struct option_spec options[] = {
    {.name = "json", .type = OPTION_SWITCH, .offset = offsetof(struct settings, json), .help = "print JSON"},
    {.name = "wait",
     .type = OPTION_NUMBER,
     .offset = offsetof(struct settings, wait_s),
     .argument = "SECONDS",
     .fallback = "60",
     .max = 86400,
     .help = "wait at most this long for the analyzers to tell which inputs bring new edges"},
    {.name = "no-unzip",
     .type = OPTION_SWITCH,
     .offset = offsetof(struct settings, keeps_zips),
     .help = "take a named .zip file as one input, for a target that reads zips"},
    {0},
};

/* What the reply to "added" counts. */
enum { WAITING, WITH_NEW_EDGES, NEW_EDGES, CRASHING, HANGING, OUTCOME_KEYS };
static const char *const outcome_keys[] = {"waiting", "with_new_edges", "new_edges", "crashing", "hanging"};

struct addition {
    const struct settings *settings;
    json_t *replies; /* to "add": each has the ids of the inputs that were new */
    uint64_t new_inputs, outcomes[OUTCOME_KEYS];
    bool is_running;
};

/* The first request is empty, so that a coordinator which does not know it can still read it, and say so. */
static bool send_all(struct addition *addition, struct batches *batches, struct err *err)
{
    for (json_t *arguments = json_pack("{s:[]}", "inputs");; arguments = batches_next(batches)) {
        json_t *reply =
            campaign_ask(&addition->settings->campaign, "add", arguments, add_request_when_stopped, err);
        json_decref(arguments);
        if (!reply)
            return false;
        addition->new_inputs += json_array_size(json_object_get(reply, "ids"));
        addition->is_running = json_is_true(json_object_get(reply, "running"));
        json_array_append_new(addition->replies, reply);
        if (batches_are_done(batches))
            return true;
    }
}

static json_t *have_no_outcomes(const char *folder, const json_t *arguments, struct err *err)
{
    (void)folder, (void)arguments, (void)err;
    return NULL;
}

static json_t *await_outcomes(const struct campaign_address *campaign, const json_t *batch, uint64_t end_ms)
{
    for (;; uv_sleep(POLL_MS)) {
        json_t *reply = campaign_ask(campaign, "added", batch, have_no_outcomes, &(struct err){0});
        if (!document_count_at(reply, "waiting") || !json_is_true(json_object_get(reply, "has_analyzer")) ||
            clock_monotonic_ms() >= end_ms)
            return reply;
        json_decref(reply);
    }
}

/* The inputs are stored by now, so nothing here is a failure. */
static void gather_outcomes(struct addition *addition)
{
    uint64_t end_ms = clock_monotonic_ms() + addition->settings->wait_s * 1000;
    bool answers = addition->is_running;
    addition->outcomes[WAITING] = addition->new_inputs;
    for (size_t i = 0; answers && i < json_array_size(addition->replies); i++) {
        const json_t *batch = json_array_get(addition->replies, i);
        size_t count = json_array_size(json_object_get(batch, "ids"));
        if (!count)
            continue;
        log_set_status_line("waiting for the analyzers; the inputs are stored, so Ctrl-C loses nothing");
        json_t *reply = await_outcomes(&addition->settings->campaign, batch, end_ms);
        answers = reply != NULL;
        addition->outcomes[WAITING] -= answers ? count : 0;
        for (size_t key = 0; key < OUTCOME_KEYS; key++)
            addition->outcomes[key] += document_count_at(reply, outcome_keys[key]);
        json_decref(reply);
    }
    log_set_status_line(NULL);
}

static void print_json(const struct addition *addition, struct batch_counts counts)
{
    json_t *report =
        json_pack("{s:I, s:I, s:I, s:b}", "inputs", whole(counts.read), "new", whole(addition->new_inputs),
                  "skipped", whole(counts.unfit + counts.unreadable), "running", addition->is_running);
    for (size_t key = 0; key < OUTCOME_KEYS; key++)
        json_object_set_new(report, outcome_keys[key], json_integer(whole(addition->outcomes[key])));
    json_dumpf(report, stdout, JSON_INDENT(2));
    putchar('\n');
    json_decref(report);
}

static void print_text(const struct addition *addition, struct batch_counts counts)
{
    const uint64_t *outcomes = addition->outcomes;
    printf("read %s: %" PRIu64 " new", phrase_counted(counts.read, "input", "inputs").text,
           addition->new_inputs);
    if (outcomes[WAITING] < addition->new_inputs)
        printf(", of which %" PRIu64 " brought new edges (%s)", outcomes[WITH_NEW_EDGES],
               phrase_counted(outcomes[NEW_EDGES], "edge", "edges").text);
    putchar('\n');
    if (outcomes[CRASHING] || outcomes[HANGING])
        printf("%" PRIu64 " crashed the target and %" PRIu64 " hung it: see `shiftwork crashes`\n",
               outcomes[CRASHING], outcomes[HANGING]);
    if (outcomes[WAITING] && addition->is_running)
        printf("no analyzer has run %" PRIu64 " of them yet, so their edges are not known\n",
               outcomes[WAITING]);
    else if (outcomes[WAITING])
        puts("the campaign is stopped: they are run, and their edges counted, when it goes on");
}

static bool check_counts(struct batch_counts counts, struct err *err)
{
    if (counts.unreadable)
        err_record(err, 0, "%s could not be read", phrase_counted(counts.unreadable, "file", "files").text);
    else if (!counts.read)
        err_record(err, 0, "there is nothing to add");
    else
        return true;
    return err_fix(err,
                   "name files of 1 byte to 1 MiB that this user can read; adding one twice is harmless");
}

static enum exit_status run_add(const void *untyped, const struct arguments *arguments, struct err *err)
{
    const struct settings *settings = untyped;
    if (!campaign_check_address(&settings->campaign, err))
        return EXIT_WRONG_CALL;
    struct batches *batches = batches_open(
        &(struct batches_plan){.paths = arguments->operands, .opens_zips = !settings->keeps_zips}, err);
    struct addition addition = {.settings = settings, .replies = json_array()};
    bool ok = batches && send_all(&addition, batches, err);
    if (ok) {
        gather_outcomes(&addition);
        (settings->json ? print_json : print_text)(&addition, batches_counts(batches));
        ok = check_counts(batches_counts(batches), err);
    } else if (addition.new_inputs) {
        err_add_context(err, "after adding %" PRIu64 " inputs", addition.new_inputs);
    }
    json_decref(addition.replies);
    batches_close(batches);
    return ok ? EXIT_DONE : EXIT_FAILED;
}

const struct command add_command = {
    .name = "add",
    .synopsis = "(--state DIR | --connect ENDPOINT --key FILE) FILE|FOLDER|ZIP...",
    .summary = "Give a running or stopped campaign more inputs.",
    .groups = (const struct option_group[]){{campaign_options, offsetof(struct settings, campaign)},
                                            {options, 0},
                                            {0}},
    .settings_size = sizeof(struct settings),
    .operands = REQUIRED,
    .run = run_add,
};
