#include "cli/doctor/checklist.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/afl_settings.h"
#include "cli/doctor/instance.h"
#include "common/afl_flags.h"
#include "common/files.h"
#include "common/link/ask.h"
#include "common/link/endpoint.h"
#include "common/memory.h"
#include "worker/local/layout.h"

struct attachment {
    struct checklist *list;
    const char *out, *mutator;
    char *shiftwork, *state;
    struct instance *instances;
    size_t count;
};

static bool is_instance_folder(const char *folder)
{
    return afl_file_written_ms(folder, "fuzzer_setup") && afl_file_written_ms(folder, "queue");
}

static bool holds_instance(const char *folder)
{
    struct name_list names;
    struct err ignored;
    if (!folder_list(folder, &names, &ignored))
        return false;
    bool found = false;
    for (size_t i = 0; !found && i < names.count; i++) {
        char *path = must_format("%s/%s", folder, names.names[i]);
        found = is_instance_folder(path);
        free(path);
    }
    name_list_free(&names);
    return found;
}

char *attach_find_output(const char *path)
{
    char *folder = path ? realpath(path, NULL) : NULL;
    if (folder && is_instance_folder(folder))
        *strrchr(folder, '/') = '\0';
    if (folder && holds_instance(folder))
        return folder;
    free(folder);
    return NULL;
}

static void read_instances(struct attachment *attachment)
{
    struct name_list names;
    struct err ignored;
    if (!folder_list(attachment->out, &names, &ignored))
        return;
    attachment->instances = must_alloc(names.count + 1, sizeof *attachment->instances);
    for (size_t i = 0; i < names.count; i++)
        attachment->count +=
            instance_read(&attachment->instances[attachment->count], attachment->out, names.names[i]);
    name_list_free(&names);
}

static void free_instances(struct attachment *attachment)
{
    for (size_t i = 0; i < attachment->count; i++)
        instance_free(&attachment->instances[i]);
    free(attachment->instances);
}

char *attach_choose_instance(const char *out)
{
    struct attachment attachment = {.out = out};
    read_instances(&attachment);
    char *folder = attachment.count
                       ? must_format("%s", instance_choose(attachment.instances, attachment.count)->folder)
                       : NULL;
    free_instances(&attachment);
    return folder;
}

static void describe(struct checklist *list, const struct instance *instance)
{
    const char *state = instance->is_running ? "running" : "stopped";
    if (instance->target.only_users_mutants && instance->is_running)
        checklist_pass(list, "%s is running, and needs no mutator of ours: it has AFL_CUSTOM_MUTATOR_ONLY",
                       instance->name);
    else if (instance_is_attached(instance) && instance->is_running)
        checklist_pass(list, "%s is running with the mutator", instance->name);
    else
        checklist_flag(list, GRADE_WARNING, "step 3 below", "%s is %s%s", instance->name, state,
                       instance_is_attached(instance) ? ""
                       : instance_loads_mutator(instance)
                           ? ", but AFL++'s own FrameShift overwrites the mutator's work"
                           : ", without the mutator");
}

static void add_words(struct words *words, const char *const *texts)
{
    for (; *texts; texts++)
        words_add(words, must_format("%s", *texts));
}

static void show(struct checklist *list, char *command)
{
    checklist_command(list, command);
    free(command);
}

static void show_own_command(const struct attachment *attachment, const char *const *texts)
{
    struct words words = {0};
    words_add(&words, must_format("%s", attachment->shiftwork));
    add_words(&words, texts);
    show(attachment->list, words_for_shell(words.items));
    words_free(&words);
}

static const char *find_sanitizer_build(const struct attachment *attachment, const struct instance *chosen)
{
    for (size_t i = 0; !chosen->is_sanitized && i < attachment->count; i++)
        if (attachment->instances[i].is_sanitized)
            return attachment->instances[i].executable;
    return NULL;
}

/* Only a few instances of a campaign have -c. The caller frees it. NULL if the chosen one tells of it. */
static char *find_cmplog_build(const struct attachment *attachment, const struct instance *chosen)
{
    for (size_t i = 0; !afl_cmplog_build(chosen->target.flags.items) && i < attachment->count; i++) {
        const struct instance *other = &attachment->instances[i];
        const char *name = afl_cmplog_build(other->target.flags.items);
        if (!name)
            continue;
        bool is_relative = other->setup.folder && strchr(name, '/');
        return is_relative ? target_path(&other->target, name) : must_format("%s", name);
    }
    return NULL;
}

static void show_analyzer_step(const struct attachment *attachment)
{
    const struct instance *instance = instance_choose(attachment->instances, attachment->count);
    const char *obstacle = afl_settings_obstacle(&instance->target);
    if (obstacle) {
        checklist_say(attachment->list, "2. Start no analyzer: %s. shiftwork will only collect inputs.",
                      obstacle);
        return;
    }
    checklist_say(attachment->list,
                  "2. Start an analyzer, which runs the target as %s does (raise --jobs by one for every 16 "
                  "fuzzers):",
                  instance->name);
    struct words words = {0};
    char *endpoint = endpoint_of_state(attachment->state);
    add_words(&words, (const char *[]){attachment->shiftwork, "analyzer", "--connect", endpoint, "--jobs",
                                       "1", "--instance", instance->folder, NULL});
    free(endpoint);
    char *cmplog_build = find_cmplog_build(attachment, instance);
    if (cmplog_build)
        add_words(&words, (const char *[]){"--cmplog-build", cmplog_build, NULL});
    free(cmplog_build);
    const char *sanitizer_build = find_sanitizer_build(attachment, instance);
    if (sanitizer_build)
        add_words(&words, (const char *[]){"--sanitizer-build", sanitizer_build, NULL});
    words_add(&words, must_format("--"));
    add_words(&words, (const char *const *)instance->target.command.items);
    show(attachment->list, instance_command(instance, &words));
    words_free(&words);
}

static void show_restart(const struct attachment *attachment, const struct instance *instance)
{
    struct checklist *list = attachment->list;
    uint64_t pid = instance->pid;
    checklist_say(list, "   %s%s:", instance->name,
                  instance->setup.folder ? "" : " (from the folder where it was first started)");
    if (afl_settings_exclude_mutators(&instance->target))
        checklist_say(list,
                      "    Its -L becomes -L -1, the only MOpt mode in which this afl-fuzz takes a mutator.");
    char *others = instance_other_variables(instance);
    if (others)
        checklist_say(list, "    It also has %s: set those that the target needs.", others);
    free(others);
    if (instance->is_running && pid)
        show(list, must_format("kill -INT %" PRIu64 " && tail --pid=%" PRIu64 " -f /dev/null", pid, pid));
    else if (instance->is_running)
        checklist_say(list, "    stop it with Ctrl-C, then:");
    show(list, instance_resume_command(instance, attachment->mutator));
}

/* The status of a coordinator that already runs in the folder, or NULL. The caller owns it. */
static json_t *ask_status(const struct attachment *attachment)
{
    struct err ignored = {0};
    char *endpoint = endpoint_of_state(attachment->state);
    json_t *status = ask_coordinator(&(struct link_settings){.endpoint = endpoint}, "status", NULL, &ignored);
    free(endpoint);
    return status;
}

static bool has_analyzer(const json_t *status)
{
    const json_t *analyzers = json_object_get(status, "analyzers");
    for (size_t i = 0; i < json_array_size(analyzers); i++)
        if (json_is_true(json_object_get(json_array_get(analyzers, i), "connected")))
            return true;
    return false;
}

static void show_daemon_steps(const struct attachment *attachment)
{
    struct checklist *list = attachment->list;
    json_t *status = ask_status(attachment);
    if (status) {
        checklist_say(list, "1. Done: a coordinator is running.");
    } else {
        checklist_say(list, "1. Start a coordinator that watches the folder:");
        show_own_command(attachment, (const char *[]){"coordinator", "--state", attachment->state, "--watch",
                                                      attachment->out, NULL});
    }
    if (has_analyzer(status))
        checklist_say(list, "2. Done: an analyzer is connected.");
    else
        show_analyzer_step(attachment);
    json_decref(status);
}

static void show_fuzzer_step(const struct attachment *attachment)
{
    size_t shown = 0;
    for (size_t i = 0; i < attachment->count; i++) {
        const struct instance *instance = &attachment->instances[i];
        if (instance->is_running && instance_is_attached(instance))
            continue;
        if (shown++ == 0)
            checklist_say(attachment->list, "3. Resume each fuzzer with the mutator, which afl-fuzz loads "
                                            "only at its start. Nothing is lost.");
        show_restart(attachment, instance);
    }
    if (shown == 0)
        checklist_say(attachment->list, "3. Done: every fuzzer that needs the mutator runs with it.");
}

static void show_steps(const struct attachment *attachment)
{
    struct checklist *list = attachment->list;
    checklist_heading(list, "To attach shiftwork");
    checklist_say(list, "Run each in a terminal of its own, as the user who runs afl-fuzz.");
    show_daemon_steps(attachment);
    show_fuzzer_step(attachment);
    checklist_say(list, "4. See that it works:");
    show_own_command(attachment, (const char *[]){"status", "--state", attachment->state, NULL});
}

void attach_explain(struct checklist *list, const char *out, const char *mutator)
{
    char *executable = realpath("/proc/self/exe", NULL);
    struct attachment attachment = {.list = list,
                                    .out = out,
                                    .mutator = mutator ? mutator : "/path/to/libshiftwork-mutator.so",
                                    .shiftwork = executable ? executable : must_format("shiftwork"),
                                    .state = must_format("%s/" LOCAL_FOLDER, out)};
    checklist_heading(list, "Campaign");
    read_instances(&attachment);
    for (size_t i = 0; i < attachment.count; i++)
        describe(list, &attachment.instances[i]);
    if (attachment.count)
        show_steps(&attachment);
    else
        checklist_flag(list, GRADE_FAILURE, "run this as the user who runs afl-fuzz",
                       "no instance in %s can be read", out);
    free_instances(&attachment);
    free(attachment.shiftwork);
    free(attachment.state);
}
