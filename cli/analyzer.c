#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "analyzer/node/node.h"
#include "analyzer/search_options.h"
#include "cli/command.h"
#include "common/cpus.h"
#include "common/link/identity.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/words.h"

enum { DESCRIPTORS_PER_SLOT = 12, SPARE_DESCRIPTORS = 256 };

struct analyzer_settings {
    uint64_t jobs;
    const char *build_id, *sanitizer_build, *state;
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
    {.name = "sanitizer-build",
     .type = OPTION_TEXT,
     .offset = offsetof(struct analyzer_settings, sanitizer_build),
     .argument = "PATH",
     .help = "the target built with a sanitizer, to replay crashes with"},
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

static void allow_descriptors(unsigned slots)
{
    rlim_t needed = SPARE_DESCRIPTORS + (rlim_t)slots * DESCRIPTORS_PER_SLOT;
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= needed)
        return;
    limit.rlim_cur = needed < limit.rlim_max ? needed : limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

/* It takes the target's arguments, but not its memory limit, under which a sanitizer cannot start. */
static bool load_sanitizer_build(const struct analyzer_settings *settings, char **target,
                                 struct program *program, struct err *err)
{
    struct words words = {0};
    words_add(&words, must_format("%s", settings->sanitizer_build));
    for (char **word = target + 1; *word; word++)
        words_add(&words, must_format("%s", *word));
    struct target_settings unlimited = settings->target;
    unlimited.memory = NULL;
    bool loaded = program_load(program, words.items, &unlimited, err);
    words_free(&words);
    if (loaded && !program->sanitized)
        log_warning("%s seems to hold no sanitizer: build it with AFL_USE_ASAN=1", program->name);
    return loaded || err_wrap(err, "--sanitizer-build");
}

static bool serve(const struct analyzer_settings *settings, const struct program *program,
                  const struct program *sanitizer_build, struct err *err)
{
    uint64_t jobs = settings->jobs ? settings->jobs : cpus_available();
    struct node_config config = {.link = settings->link,
                                 .program = program,
                                 .sanitizer_build = settings->sanitizer_build ? sanitizer_build : NULL,
                                 .slots = jobs < MAX_SLOTS ? (unsigned)jobs : MAX_SLOTS,
                                 .search = settings->search,
                                 .heartbeat = settings->heartbeat};
    struct node_identity identity;
    if (!identity_of_build(program->path, settings->build_id, &config.build, err) ||
        !claim_identity(settings->state, &identity, err))
        return false;
    config.id = identity.id;
    allow_descriptors(config.slots);
    bool ok = node_run(&config, err);
    if (identity.lock >= 0)
        close(identity.lock);
    return ok;
}

static enum exit_status run_analyzer(const void *untyped, const struct arguments *arguments, struct err *err)
{
    const struct analyzer_settings *settings = untyped;
    if (!target_settings_check(&settings->target, err))
        return EXIT_WRONG_CALL;
    struct program program, sanitizer_build = {0};
    struct shield shield = {0};
    struct err exposed;
    bool ok = program_load(&program, arguments->target, &settings->target, err) &&
              (!settings->sanitizer_build ||
               load_sanitizer_build(settings, arguments->target, &sanitizer_build, err));
    if (ok && settings->link.key_path &&
        !shield_create(&shield, settings->link.key_path, program.workdir, &exposed))
        log_err(LOG_LEVEL_WARNING, &exposed);
    program.shield = sanitizer_build.shield = &shield;
    ok = ok && serve(settings, &program, &sanitizer_build, err);
    shield_free(&shield);
    program_free(&sanitizer_build);
    program_free(&program);
    return ok ? EXIT_DONE : EXIT_FAILED;
}

const struct command analyzer_command = {
    .name = "analyzer",
    .synopsis = "--connect ENDPOINT [--key FILE] [--jobs N] -- TARGET [ARG...]",
    .summary = "Learn the fields of a campaign's inputs, and replay its crashes.",
    .groups =
        (const struct option_group[]){{link_options, offsetof(struct analyzer_settings, link)},
                                      {analyzer_options, 0},
                                      {search_options, offsetof(struct analyzer_settings, search)},
                                      {target_options, offsetof(struct analyzer_settings, target)},
                                      {heartbeat_options, offsetof(struct analyzer_settings, heartbeat)},
                                      {0}},
    .settings_size = sizeof(struct analyzer_settings),
    .target = REQUIRED,
    .run = run_analyzer,
};
