#include "analyzer/target/sanitizers.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/target/variables.h"

#define HANDLE_SIGNALS(on)                                                                                   \
    "handle_segv=" on ":handle_sigbus=" on ":handle_abort=" on ":handle_sigfpe=" on ":handle_sigill=" on
#define ABORT_AT_ONCE "abort_on_error=1:symbolize=0"
#define BASICS ABORT_AT_ONCE ":allocator_may_return_null=1:" HANDLE_SIGNALS("0")
#define SHARED BASICS ":detect_odr_violation=0:detect_stack_use_after_return=0:check_initialization_order=0"
#define NO_LEAK_CHECK "detect_leaks=0:malloc_context_size=0"
#define MSAN_ONLY "exit_code=86:msan_track_origins=0"
#define LSAN_ONLY "exitcode=23:fast_unwind_on_malloc=0:print_suppressions=0"

enum { ASAN, UBSAN, MSAN, LSAN, SANITIZER_COUNT };
static const char *const names[] = {"ASAN_OPTIONS", "UBSAN_OPTIONS", "MSAN_OPTIONS", "LSAN_OPTIONS"};

/* What afl-fuzz sets a variable to when the user has not; NULL leaves it unset. */
static const char *default_options(size_t sanitizer, unsigned version, const char *const *own)
{
    static const char *const separate[] = {
        BASICS ":detect_odr_violation=0:" NO_LEAK_CHECK, BASICS ":halt_on_error=1:malloc_context_size=0",
        BASICS ":malloc_context_size=0:" MSAN_ONLY, LSAN_ONLY ":symbolize=0"};
    static const char *const shared[] = {SHARED ":" NO_LEAK_CHECK, SHARED ":" NO_LEAK_CHECK,
                                         SHARED ":" NO_LEAK_CHECK ":" MSAN_ONLY, SHARED};
    static const char *const halting[] = {SHARED ":halt_on_error=1:" NO_LEAK_CHECK,
                                          SHARED ":halt_on_error=1:" NO_LEAK_CHECK,
                                          SHARED ":halt_on_error=1:" NO_LEAK_CHECK ":" MSAN_ONLY, SHARED};
    if (version < AFL_SHARES_SANITIZER_DEFAULTS)
        return separate[sanitizer];
    if (!own[ASAN] && !own[UBSAN] && !own[MSAN] && !own[LSAN])
        return (version < AFL_TELLS_SANITIZERS_APART ? shared : halting)[sanitizer];
    if (sanitizer == MSAN)
        return MSAN_ONLY;
    if (sanitizer != LSAN || !own[ASAN])
        return NULL;
    bool is_off = strstr(own[ASAN], "detect_leaks=0") || strstr(own[ASAN], "detect_leaks=false");
    return is_off ? LSAN_ONLY ":" NO_LEAK_CHECK : LSAN_ONLY ":detect_leaks=1:malloc_context_size=30";
}

/* Takes over `options`. The last mention of an option counts. */
static char *followed_by(char *options, const char *more)
{
    char *longer = must_format("%s%s%s", options, *options && *more ? ":" : "", more);
    free(options);
    return longer;
}

/* Takes over `options`, and leaves out those that only shape a report. */
static char *without_reporting(char *options)
{
    static const char *const reporting[] = {
        "abort_on_error=", "symbolize=",     "handle_segv=", "handle_sigbus=",      "handle_abort=",
        "handle_sigfpe=",  "handle_sigill=", "log_path=",    "malloc_context_size="};
    char *kept = must_format("%s", ""), *rest = options;
    for (const char *option; (option = strsep(&rest, ":"));) {
        size_t i = 0;
        while (i < COUNT_OF(reporting) && strncmp(option, reporting[i], strlen(reporting[i])) != 0)
            i++;
        if (i == COUNT_OF(reporting))
            kept = followed_by(kept, option);
    }
    free(options);
    return kept;
}

static char *adapted(char *options, size_t sanitizer, enum purpose purpose)
{
    if (purpose == TO_REPLAY)
        return followed_by(options, ABORT_AT_ONCE
                           ":" HANDLE_SIGNALS("1") ":malloc_context_size=30:"
                                                   "print_stacktrace=1:log_path=stderr:color=never");
    if (purpose == TO_PRINT)
        return followed_by(without_reporting(options),
                           sanitizer == UBSAN ? "print_stacktrace=1" : "abort_on_error=1:handle_abort=1");
    return options;
}

/* Whether a printed command needs the variable. Behind a wrapper, the likeliest sanitizer is assumed. */
static bool matters(size_t sanitizer, const struct program *program, bool has_own)
{
    bool has_asan = program->has_asan || !program->instrumented;
    const bool is_read[] = {has_asan, program->has_ubsan, program->has_msan,
                            program->has_lsan || (has_asan && has_own)};
    return is_read[sanitizer];
}

/* afl-fuzz does not start with such options, so they are not the fuzzers', and are only added to theirs. */
static bool is_refused_by_afl(const struct program *program)
{
    const char *options = variables_get(&program->target.environment, names[ASAN]);
    return options && !strstr(options, "abort_on_error=1") &&
           !variables_get(&program->target.target_env, names[ASAN]);
}

void sanitizers_set_options(struct words *environment, const struct program *program, enum purpose purpose)
{
    const char *own[SANITIZER_COUNT];
    char *options[SANITIZER_COUNT];
    for (size_t i = 0; i < SANITIZER_COUNT; i++)
        own[i] = variables_get(environment, names[i]);
    const char *added = is_refused_by_afl(program) ? own[ASAN] : NULL;
    own[ASAN] = added ? NULL : own[ASAN];
    bool has_own = own[ASAN] || own[LSAN];
    for (size_t i = 0; i < SANITIZER_COUNT; i++) {
        const char *fuzzers = own[i] ? own[i] : default_options(i, program->afl_version, own);
        /* No fuzzer may ever have run this build, and it is there to stop at the first error. */
        options[i] = must_format("%s", program->is_sanitizer_build && i != LSAN ? "halt_on_error=1" : "");
        options[i] = followed_by(options[i], fuzzers ? fuzzers : "");
    }
    if (added)
        options[ASAN] = followed_by(followed_by(options[ASAN], added), ABORT_AT_ONCE);
    for (size_t i = 0; i < SANITIZER_COUNT; i++) {
        options[i] = adapted(options[i], i, purpose);
        variables_remove(environment, names[i]);
        if (*options[i] && (purpose != TO_PRINT || matters(i, program, has_own)))
            words_add(environment, must_format("%s=%s", names[i], options[i]));
        free(options[i]);
    }
}

/* Once any of the variables is set, afl-fuzz gives none its defaults; and it refuses to start without some.
 */
void sanitizers_add_to_environment(const struct words *additions)
{
    static const char *const none[SANITIZER_COUNT] = {0};
    static const char *const needed[] = {ABORT_AT_ONCE, "", ABORT_AT_ONCE ":exit_code=86", "symbolize=0"};
    for (size_t i = 0; additions->count && i < SANITIZER_COUNT; i++) {
        const char *added = variables_get(additions, names[i]), *own = getenv(names[i]);
        if (!added && (own || i == LSAN))
            continue;
        char *options = must_format("%s", own ? "" : default_options(i, AFL_TELLS_SANITIZERS_APART, none));
        options = followed_by(followed_by(options, added ? added : ""), own ? own : "");
        options = followed_by(options, needed[i]);
        setenv(names[i], options, 1);
        free(options);
    }
}
