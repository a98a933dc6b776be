#include <stdlib.h>
#include <string.h>

#include "analyzer/target/scratch.h"
#include "cli/campaign.h"
#include "cli/command.h"
#include "cli/coverage/examples.h"
#include "cli/coverage/report.h"
#include "common/files.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/stop_signals.h"
#include "coordinator/status/document.h"
#include "coordinator/store/corpus.h"
#include "coordinator/store/folder.h"
#include "coordinator/store/minimal.h"

struct settings {
    struct campaign_address campaign;
    struct target_settings target;
    struct llvm_settings llvm;
    const char *html;
    bool json, replays_all;
    uint64_t blockers;
};

#define MEMBER(name) offsetof(struct settings, name)

static bool check_move(const char *text, struct err *err)
{
    return strchr(text, ',') || err_set(err, "\"%s\" is not two folders with a comma between them", text);
}

static const struct option_spec options[] = {
    {.name = "json", .type = OPTION_SWITCH, .offset = MEMBER(json), .help = "print JSON"},
    {.name = "html",
     .type = OPTION_TEXT,
     .offset = MEMBER(html),
     .argument = "DIR",
     .help = "also write llvm-cov's pages, which show each line, to DIR"},
    {.name = "blockers",
     .type = OPTION_NUMBER,
     .offset = MEMBER(blockers),
     .argument = "N",
     .fallback = "20",
     .max = 10000,
     .help = "how many blockers to list"},
    {.name = "whole-corpus",
     .type = OPTION_SWITCH,
     .offset = MEMBER(replays_all),
     .help = "replay every input, and not only a few that reach the same edges"},
    {.name = "object",
     .type = OPTION_LIST,
     .offset = MEMBER(llvm.libraries),
     .argument = "FILE",
     .help = "a library or program, built for coverage, that COVERAGE_BUILD loads or starts"},
    {.name = "path-equivalence",
     .type = OPTION_TEXT,
     .offset = MEMBER(llvm.moved_sources),
     .argument = "FROM,TO",
     .check = check_move,
     .help = "the sources were compiled in FROM, and are now in TO"},
    {.name = "llvm-bin",
     .type = OPTION_TEXT,
     .offset = MEMBER(llvm.folder),
     .argument = "DIR",
     .help = "the folder of llvm-profdata and llvm-cov, if the right ones are not in PATH"},
    {0},
};

struct measurement {
    const struct settings *settings;
    char *state;
    struct store *store;
    struct program program;
    struct scratch *scratch;
    struct llvm llvm;
    struct minimal_corpus corpus;
    struct replayer *replayer;
    struct mapping mapping;
    json_t *report;
};

static int smallest_first(const void *a, const void *b, void *sizes)
{
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    const uint32_t *size = sizes;
    return size[left] != size[right] ? (size[left] < size[right] ? -1 : 1) : (left > right) - (left < right);
}

/* Small ones come first, as the first that gets to a blocker is the one that the user is given. */
static bool choose_inputs(struct measurement *m, struct err *err)
{
    struct minimal_corpus *corpus = &m->corpus;
    if (m->settings->replays_all) {
        corpus->inputs = must_alloc(m->store->facts.inputs + 1, sizeof *corpus->inputs);
        for (; corpus->count < m->store->facts.inputs; corpus->count++)
            corpus->inputs[corpus->count] = corpus->count + 1;
    } else {
        *corpus = minimal_corpus_choose(m->store);
    }
    if (!store_check(m->store, err))
        return false;
    if (!corpus->count) {
        err_set(err, "the campaign in %s has no inputs yet", m->state);
        return err_fix(err, "try again when `shiftwork status` shows some");
    }
    uint32_t *sizes = must_alloc(corpus->inputs[corpus->count - 1] + 1, sizeof *sizes);
    for (size_t i = 0; i < corpus->count; i++)
        sizes[corpus->inputs[i]] = (uint32_t)corpus_get(m->store, corpus->inputs[i]).size;
    qsort_r(corpus->inputs, corpus->count, sizeof *corpus->inputs, smallest_first, sizes);
    free(sizes);
    return true;
}

static bool replay(struct measurement *m, const atomic_bool *cancel, struct err *err)
{
    struct replayer_parts parts = {m->store,    m->corpus.inputs, m->corpus.count,
                                   &m->program, &m->llvm,         cancel};
    struct replay_counts counts;
    if (!(m->replayer = replayer_create(&parts, err)) || !replayer_run_all(m->replayer, &counts, err))
        return false;
    if (counts.crashed + counts.hung + counts.skipped)
        log_warning("these inputs add nothing to the figures: %zu that crashed, %zu that hung, %zu that "
                    "could not be run",
                    counts.crashed, counts.hung, counts.skipped);
    uint64_t all = m->store->facts.inputs > parts.count ? m->store->facts.inputs : parts.count;
    m->report = json_pack("{s:{s:I, s:I, s:I, s:I, s:I}}", "inputs", "in_campaign", whole(all), "replayed",
                          whole(parts.count), "crashed", whole(counts.crashed), "hung", whole(counts.hung),
                          "skipped", whole(counts.skipped));
    return true;
}

static bool measure(struct measurement *m, struct err *err)
{
    log_set_status_line("asking llvm-cov");
    json_t *exported = llvm_export(&m->llvm, NULL, err);
    if (!exported)
        return false;
    json_object_update_new(m->report, coverage_figures_json(exported));
    m->mapping = mapping_of(exported);
    json_decref(exported);
    size_t missing = mapping_read_sources(&m->mapping, m->settings->llvm.moved_sources);
    if (missing)
        log_warning(
            "%zu of %zu source files cannot be read, so the calls in them are not followed; if they have "
            "moved, give --path-equivalence FROM,TO",
            missing, m->mapping.file_count);
    if (!document_count_at(m->report, "totals.branches.total"))
        log_warning(
            "this build records no branches, so no blockers can be found: that takes clang 12 or later");
    return llvm_demangle(&m->llvm, &m->mapping.names, err) &&
           (!m->settings->html || llvm_write_html(&m->llvm, m->settings->html, err));
}

/* The input is saved in the state folder, where that can be written. */
static json_t *example_json(const struct measurement *m, uint64_t input)
{
    struct listed_input listed;
    struct bytes content = corpus_content(m->store, input);
    if (!content.data || !corpus_describe(m->store, input, &listed))
        return json_null();
    char *folder = must_format("%s/blockers", m->state);
    char *path = must_format("%s/%.16s", folder, digest_hex(&listed.digest).text);
    struct err err;
    bool is_saved =
        folder_create(folder, 0700, &err) && file_replace(path, content, 0644, WRITE_CACHED, &err);
    if (!is_saved)
        log_warning("%s; `shiftwork export` has the input under its digest", err.message);
    json_t *example = json_pack("{s:s, s:I, s:o, s:o}", "digest", digest_hex(&listed.digest).text, "size",
                                whole(content.size), "name", document_text(listed.provenance.name), "path",
                                is_saved ? document_text(path) : json_null());
    free(path);
    free(folder);
    return example;
}

static bool add_blockers(struct measurement *m, struct err *err)
{
    size_t count;
    struct blocker *blockers = blockers_rank(&m->mapping, &count);
    size_t listed = count < m->settings->blockers ? count : m->settings->blockers;
    if (listed)
        log_info("finding an input for each of %zu blockers", listed);
    bool ok = examples_find(m->replayer, &m->llvm, m->corpus.count, blockers, listed, err);
    json_t *list = json_array();
    for (size_t i = 0; ok && i < listed; i++) {
        json_t *row = coverage_blocker_json(&m->mapping, &blockers[i]);
        json_object_set_new(row, "input",
                            blockers[i].input == NO_INPUT
                                ? json_null()
                                : example_json(m, m->corpus.inputs[blockers[i].input]));
        json_array_append_new(list, row);
    }
    json_object_update_new(m->report,
                           json_pack("{s:I, s:o}", "blocker_count", whole(count), "blockers", list));
    free(blockers);
    return ok;
}

static enum exit_status run_coverage(const void *untyped, const struct arguments *arguments, struct err *err)
{
    const struct settings *settings = untyped;
    if (!target_call_check(&settings->target, arguments->target, err))
        return EXIT_WRONG_CALL;
    const atomic_bool *cancel = stop_signals_catch();
    struct measurement m = {.settings = settings, .state = folder_of_state(settings->campaign.state)};
    bool ok = (m.store = store_open_reader(m.state, err)) &&
              program_load(&m.program, arguments->target, &settings->target, err) &&
              (m.scratch = scratch_create(NULL, err)) &&
              llvm_open(&m.llvm, &settings->llvm, m.program.path, scratch_workdir(m.scratch), err) &&
              choose_inputs(&m, err) && replay(&m, cancel, err) && measure(&m, err) && add_blockers(&m, err);
    log_set_status_line(NULL);
    if (ok && settings->json) {
        json_dumpf(m.report, stdout, JSON_INDENT(2));
        putchar('\n');
    } else if (ok) {
        coverage_print(m.report);
    }
    if (ok && settings->html)
        log_info("llvm-cov's pages begin at %s/index.html", settings->html);
    json_decref(m.report);
    mapping_free(&m.mapping);
    replayer_destroy(m.replayer);
    free(m.corpus.inputs);
    llvm_close(&m.llvm);
    scratch_destroy(m.scratch);
    program_free(&m.program);
    store_close(m.store);
    free(m.state);
    return ok ? EXIT_DONE : EXIT_FAILED;
}

const struct command coverage_command = {
    .name = "coverage",
    .synopsis = "--state DIR [--json] [--html DIR] -- COVERAGE_BUILD [ARG...]",
    .summary = "Show which source code the corpus covers, and which branches block the rest.",
    .groups = (const struct option_group[]){{state_options, MEMBER(campaign)},
                                            {options, 0},
                                            {target_options, MEMBER(target)},
                                            {target_fuzzer_options, MEMBER(target)},
                                            {0}},
    .settings_size = sizeof(struct settings),
    .target = REQUIRED,
    .run = run_coverage,
};
