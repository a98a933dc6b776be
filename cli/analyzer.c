#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "analyzer/node/node.h"
#include "analyzer/search_options.h"
#include "cli/command.h"
#include "common/afl_flags.h"
#include "common/cpus.h"
#include "common/link/identity.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/text.h"

enum {
    DESCRIPTORS_PER_SLOT = 24,       /* for a fork server, a post_process and a replay at once */
    DESCRIPTORS_PER_OTHER_BUILD = 8, /* in each slot, for its fork server */
    OWN_DESCRIPTORS = 64,
    SPARE_DESCRIPTORS = 256, /* for the files that symbols are read from */
};

struct analyzer_settings {
    uint64_t jobs;
    const char *build_id, *state, *cmplog_build;
    struct option_list sanitizer_builds;
    struct link_settings link;
    struct search_settings search;
    struct target_settings target;
    struct heartbeat_settings heartbeat;
};

static const struct option_spec analyzer_options[] = {
    {.name = "jobs",
     .letter = 'j',
     .type = OPTION_NUMBER,
     .offset = offsetof(struct analyzer_settings, jobs),
     .argument = "N",
     .min = 1,
     .max = MAX_SLOTS,
     .help = "inputs to analyze at once; one per usable CPU if not given"},
    {.name = "build-id",
     .type = OPTION_TEXT,
     .offset = offsetof(struct analyzer_settings, build_id),
     .argument = "TEXT",
     .help = "names the build, where the executable does not: for interpreters and shared libraries"},
    {.name = "cmplog-build",
     .type = OPTION_TEXT,
     .offset = offsetof(struct analyzer_settings, cmplog_build),
     .argument = "PATH",
     .help = "the target built with AFL_LLVM_CMPLOG=1, to learn the values that it looks for; that of -c if "
             "not given"},
    {.name = "sanitizer-build",
     .type = OPTION_LIST,
     .offset = offsetof(struct analyzer_settings, sanitizer_builds),
     .argument = "PATH",
     .help = "a build of the target with a sanitizer, to run each input and each crash on"},
    {.name = "state",
     .type = OPTION_TEXT,
     .offset = offsetof(struct analyzer_settings, state),
     .argument = "DIR",
     .help = "where to keep this node's id; ~/.local/state/shiftwork if not given"},
    {0},
};

/* The caller frees it. NULL if there is none. */
static char *default_state_folder(void)
{
    const char *state_home = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    if (state_home && *state_home)
        return must_format("%s/shiftwork", state_home);
    return home && *home ? must_format("%s/.local/state/shiftwork", home) : NULL;
}

static bool claim_identity(const char *state, struct node_identity *identity, struct err *err)
{
    char *base = state ? must_format("%s", state) : default_state_folder();
    char *folder = base ? must_format("%s/analyzers", base) : NULL;
    struct err cause = {.message = "HOME is not set"};
    bool claimed = folder && identity_claim_node(folder, identity, state ? err : &cause);
    free(folder);
    free(base);
    if (claimed || state)
        return claimed;
    /* It holds nothing else worth keeping, so a read-only container need not stop it. */
    log_warning("this analyzer will be a new node after each restart, unless given --state DIR: %s",
                cause.message);
    *identity = (struct node_identity){.id = identity_random(), .lock = -1};
    return true;
}

/* Returns how many of the slots the limit on open files leaves room for. */
static unsigned allow_descriptors(unsigned slots, size_t other_builds)
{
    rlim_t per_slot = DESCRIPTORS_PER_SLOT + (rlim_t)other_builds * DESCRIPTORS_PER_OTHER_BUILD;
    rlim_t wanted = SPARE_DESCRIPTORS + slots * per_slot;
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= wanted)
        return slots;
    limit.rlim_cur = wanted < limit.rlim_max ? wanted : limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    unsigned possible = slots;
    while (possible > 1 && OWN_DESCRIPTORS + possible * per_slot > limit.rlim_cur)
        possible--;
    if (possible < slots)
        log_warning("the limit on open files (ulimit -n) is %ju, which is enough for only %u of %u jobs",
                    (uintmax_t)limit.rlim_cur, possible, slots);
    return possible;
}

/* The target, then those of --sanitizer-build, then those of afl-fuzz's -w. */
struct builds {
    struct program *programs;
    size_t count;
    struct sanitizer_build ids[MAX_SANITIZER_BUILDS]; /* of all but the target */
    struct cmplog_source cmplog;                      /* its path is NULL if there is none */
};

/* The executable tells one sanitizer from another, and --build-id one version of its libraries from another.
 */
static bool identify(const struct program *program, const char *build_id, struct digest *build,
                     struct err *err)
{
    if (!identity_of_build(program->path, NULL, build, err))
        return false;
    if (build_id) {
        char *both = must_format("%s %s", digest_hex(build).text, build_id);
        *build = digest_of(bytes_of_text(both));
        free(both);
    }
    return true;
}

static bool has_build(const struct builds *builds, const struct digest *build)
{
    for (size_t i = 0; i + 1 < builds->count; i++)
        if (digest_equal(&builds->ids[i].build, build))
            return true;
    return false;
}

/* Takes over `program`, unless it fails. */
static bool keep_build(struct builds *builds, const struct program *program, struct digest build,
                       struct err *err)
{
    if (builds->count > MAX_SANITIZER_BUILDS) {
        err_set(err, "there are more than %d sanitizer builds", MAX_SANITIZER_BUILDS);
        return err_fix(err, "leave some out: one build can hold both ASan and UBSan");
    }
    if (program_sanitizers(program) == SANITIZER_OTHER)
        log_warning("%s seems to hold no sanitizer: build it with AFL_USE_ASAN=1", program->name);
    const char *slash = strrchr(program->name, '/');
    char *name = text_printable(bytes_of_text(slash ? slash + 1 : program->name));
    builds->ids[builds->count - 1] = (struct sanitizer_build){build, name, program_sanitizers(program)};
    builds->programs[builds->count++] = *program;
    return true;
}

/* Takes over `path`. */
static bool add_sanitizer_build(struct builds *builds, const char *flag, char *path,
                                const struct analyzer_settings *settings, char **target, struct err *err)
{
    struct program program;
    struct digest build;
    bool ok = program_load_sanitizer_build(&program, path, target, &settings->target, err) &&
              identify(&program, settings->build_id, &build, err);
    bool is_new = ok && !has_build(builds, &build);
    if (is_new)
        ok = keep_build(builds, &program, build, err);
    if (!ok || !is_new)
        program_free(&program);
    free(path);
    return ok || err_wrap(err, "%s", flag);
}

/* A bare name is left to be found on PATH. The caller frees it. */
static char *own_build_path(const char *name)
{
    return strchr(name, '/') ? absolute_path(name) : must_format("%s", name);
}

/* As for afl-fuzz's -c, "0" is the target itself and "-" is none. The caller frees it. */
static char *cmplog_path(const struct program *program, const char *own)
{
    const char *name = own ? own : afl_flag_value(program->target.flags.items, 'c');
    if (!name || strcmp(name, "-") == 0)
        return NULL;
    if (strcmp(name, "0") == 0)
        return must_format("%s", program->path);
    return own ? own_build_path(name) : target_path(&program->target, name);
}

/* The caller frees the builds either way. */
static bool load_builds(struct builds *builds, const struct analyzer_settings *settings, char **target,
                        struct err *err)
{
    *builds = (struct builds){.programs = must_alloc(1 + MAX_SANITIZER_BUILDS, sizeof *builds->programs),
                              .count = 1};
    struct program *program = &builds->programs[0];
    bool ok = program_load(program, target, &settings->target, err) && program_reads_our_input(program, err);
    for (size_t i = 0; ok && i < settings->sanitizer_builds.count; i++)
        ok = add_sanitizer_build(builds, "--sanitizer-build",
                                 own_build_path(settings->sanitizer_builds.items[i]), settings, target, err);
    const struct words *paths = &program->target.sanitizer_builds;
    for (size_t i = 0; ok && i < paths->count; i++)
        ok = add_sanitizer_build(builds, "-w", target_path(&program->target, paths->items[i]), settings,
                                 target, err);
    if (ok)
        builds->cmplog = (struct cmplog_source){.path = cmplog_path(program, settings->cmplog_build),
                                                .words = target,
                                                .settings = &settings->target};
    return ok;
}

static bool serve(const struct analyzer_settings *settings, struct builds *builds, struct err *err)
{
    const struct program *program = &builds->programs[0];
    uint64_t jobs = settings->jobs ? settings->jobs : cpus_available();
    struct node_config config = {.link = settings->link,
                                 .program = program,
                                 .cmplog_build = builds->cmplog.path ? &builds->cmplog : NULL,
                                 .sanitizer_builds = builds->programs + 1,
                                 .sanitizer_ids = builds->ids,
                                 .sanitizer_build_count = builds->count - 1,
                                 .slots = jobs < MAX_SLOTS ? (unsigned)jobs : MAX_SLOTS,
                                 .search = settings->search,
                                 .has_build_id = settings->build_id != NULL,
                                 .heartbeat = settings->heartbeat};
    struct node_identity identity;
    if (!identity_of_build(program->path, settings->build_id, &config.build, err) ||
        !claim_identity(settings->state, &identity, err))
        return false;
    config.id = identity.id;
    config.slots =
        allow_descriptors(config.slots, config.sanitizer_build_count + (config.cmplog_build != NULL));
    bool ok = node_run(&config, err);
    if (identity.lock >= 0)
        close(identity.lock);
    return ok;
}

static enum exit_status run_analyzer(const void *untyped, const struct arguments *arguments, struct err *err)
{
    const struct analyzer_settings *settings = untyped;
    if (!target_call_check(&settings->target, arguments->target, err))
        return EXIT_WRONG_CALL;
    struct builds builds;
    struct shield shield = {0};
    struct err exposed;
    bool ok = load_builds(&builds, settings, arguments->target, err);
    if (ok && settings->link.key_path &&
        !shield_create(&shield, settings->link.key_path, builds.programs[0].workdir, &exposed))
        log_err(LOG_LEVEL_WARNING, &exposed);
    for (size_t i = 0; i < builds.count; i++)
        builds.programs[i].shield = &shield;
    builds.cmplog.shield = &shield;
    ok = ok && serve(settings, &builds, err);
    shield_free(&shield);
    for (size_t i = 0; i < builds.count; i++)
        program_free(&builds.programs[i]);
    for (size_t i = 0; i < COUNT_OF(builds.ids); i++)
        free((char *)builds.ids[i].name);
    free(builds.programs);
    free(builds.cmplog.path);
    return ok ? EXIT_DONE : EXIT_FAILED;
}

const struct command analyzer_command = {
    .name = "analyzer",
    .synopsis = "--connect ENDPOINT [--key FILE] [--jobs N] (-- TARGET [ARG...] | --instance DIR)",
    .summary = "Learn the fields of a campaign's inputs, and replay its crashes.",
    .groups =
        (const struct option_group[]){{link_options, offsetof(struct analyzer_settings, link)},
                                      {analyzer_options, 0},
                                      {search_options, offsetof(struct analyzer_settings, search)},
                                      {target_options, offsetof(struct analyzer_settings, target)},
                                      {target_fuzzer_options, offsetof(struct analyzer_settings, target)},
                                      {heartbeat_options, offsetof(struct analyzer_settings, heartbeat)},
                                      {0}},
    .settings_size = sizeof(struct analyzer_settings),
    .target = OPTIONAL,
    .run = run_analyzer,
};
