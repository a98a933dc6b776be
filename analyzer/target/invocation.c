#include "analyzer/target/invocation.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"

#define ABORT_ON_ERROR "abort_on_error=1:symbolize=0"
#define HANDLE_SIGNALS(on)                                                                                   \
    ":handle_segv=" on ":handle_sigbus=" on ":handle_abort=" on ":handle_sigfpe=" on ":handle_sigill=" on

/* The user's own options go between these and `forced`, since the last mention of an option counts. */
static const struct {
    const char *name, *defaults;
} sanitizers[] = {
    {"ASAN_OPTIONS", "allocator_may_return_null=1:detect_leaks=0:detect_odr_violation=0"},
    {"UBSAN_OPTIONS", "allocator_may_return_null=1:halt_on_error=1"},
    {"MSAN_OPTIONS", "allocator_may_return_null=1:exit_code=86"},
    {"LSAN_OPTIONS", "exitcode=23"},
};
static const char *const forced[] = {
    [TO_SERVE] = ABORT_ON_ERROR HANDLE_SIGNALS("0") ":malloc_context_size=0",
    [TO_REPLAY] = ABORT_ON_ERROR HANDLE_SIGNALS("1") ":print_stacktrace=1:log_path=stderr:color=never",
};

static const char *const withheld[] = {
    "SHIFTWORK_",          "CREDENTIALS_DIRECTORY=", "NOTIFY_SOCKET=",     "__AFL_",        "AFL_MAP_SIZE=",
    "AFL_OLD_FORKSERVER=", "AFL_CHILD_SYNC_SHM=",    "AFL_DUMP_MAP_SIZE=", "ASAN_OPTIONS=", "UBSAN_OPTIONS=",
    "MSAN_OPTIONS=",       "LSAN_OPTIONS=",          "LD_PRELOAD=",        "LD_BIND_NOW=",
};
static const char *const search_paths[] = {"LD_LIBRARY_PATH=", "PYTHONPATH=", "PATH="};

static char *with_input(const char *word, const char *input_path)
{
    const char *mark = strstr(word, "@@");
    return mark ? must_format("%.*s%s%s", (int)(mark - word), word, input_path, mark + 2)
                : must_format("%s", word);
}

bool invocation_replays_file(const struct program *program)
{
    return program->takes_file || program->libfuzzer_style;
}

struct words invocation_arguments(const struct program *program, enum purpose purpose, const char *input_path)
{
    struct words words = {0};
    words_add(&words, must_format("%s", program->argv[0]));
    for (char **word = program->argv + 1; *word; word++)
        words_add(&words, with_input(*word, input_path));
    if (purpose == TO_REPLAY && program->libfuzzer_style && !program->takes_file)
        words_add(&words, must_format("%s", input_path));
    return words;
}

/* The length of the prefix that `entry` begins with, or 0. */
static size_t prefix_length(const char *entry, const char *const *prefixes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!strncmp(entry, prefixes[i], strlen(prefixes[i])))
            return strlen(prefixes[i]);
    return 0;
}

/* `head`, then the paths of `list` with those that exist here made absolute: the target runs elsewhere. */
static char *anchored_list(struct bytes head, const char *list, const char *separators)
{
    char *result = must_copy(head.data, head.size);
    while (*list) {
        size_t length = strcspn(list, separators);
        char *item = must_copy(list, length);
        char *absolute = access(item, F_OK) == 0 ? absolute_path(item) : NULL;
        char *longer = must_format("%s%s%s", result, absolute ? absolute : item, list[length] ? ":" : "");
        free(absolute);
        free(item);
        free(result);
        result = longer;
        list += length + (list[length] != '\0');
    }
    return result;
}

static void add_inherited(struct words *words)
{
    for (char **entry = environ; *entry; entry++) {
        size_t head = prefix_length(*entry, search_paths, COUNT_OF(search_paths));
        if (head)
            words_add(words, anchored_list((struct bytes){(uint8_t *)*entry, head}, *entry + head, ":"));
        else if (!prefix_length(*entry, withheld, COUNT_OF(withheld)))
            words_add(words, must_format("%s", *entry));
    }
    const char *preload = getenv("AFL_PRELOAD");
    if (!preload)
        preload = getenv("LD_PRELOAD");
    if (preload)
        words_add(words, anchored_list(bytes_of_text("LD_PRELOAD="), preload, ": "));
}

struct words invocation_environment(const struct program *program, enum purpose purpose)
{
    struct words words = {0};
    add_inherited(&words);
    for (size_t i = 0; i < COUNT_OF(sanitizers); i++) {
        const char *own = getenv(sanitizers[i].name);
        words_add(&words, must_format("%s=%s:%s:%s", sanitizers[i].name, sanitizers[i].defaults,
                                      own ? own : "", forced[purpose]));
    }
    if (purpose == TO_REPLAY)
        return words;
    if (!getenv("LD_BIND_LAZY"))
        words_add(&words, must_format("LD_BIND_NOW=1")); /* once, and not again in every child */
    if (program->persistent)
        words_add(&words, must_format("__AFL_PERSISTENT=1"));
    if (program->deferred)
        words_add(&words, must_format("__AFL_DEFER_FORKSRV=1"));
    return words;
}
