#include "cli/doctor/instance.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"

#define MUTATOR_SETTING "AFL_CUSTOM_MUTATOR_LIBRARY="
#define COMMAND_HEADING "# command line:\n"

enum { MAX_FILE_BYTES = 64 << 10 };

static bool begins_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static void split_lines(char *text, struct words *words)
{
    for (char *line; (line = strsep(&text, "\n")) && (*line || (text && *text));)
        words_add(words, must_format("%s", line));
}

/* afl-fuzz quotes each word with ', and a ' itself with ". */
static void split_quoted(const char *line, struct words *words)
{
    while (*(line += strspn(line, " \n"))) {
        char *word = must_alloc(strlen(line) + 1, 1), *end = word;
        for (char quote = 0; *line && (quote || !strchr(" \n", *line)); line++) {
            if (quote ? *line == quote : *line == '\'' || *line == '"')
                quote = (char)(quote ? 0 : *line);
            else
                *end++ = *line;
        }
        words_add(words, word);
    }
}

static void parse_setup(char *text, struct instance *instance)
{
    instance->setup = afl_parse_setup(text);
    char *command = strstr(text, COMMAND_HEADING);
    if (!command)
        return;
    split_quoted(command + strlen(COMMAND_HEADING), &instance->arguments);
    *command = '\0';
    for (char *line; (line = strsep(&text, "\n"));)
        if (begins_with(line, "AFL_") && strchr(line, '=') && !begins_with(line, "AFL_CUSTOM_INFO_"))
            words_add(&instance->variables, must_format("%s", line));
}

/* afl-fuzz cuts its list of mutators apart in place, so fuzzer_setup has only the first. In the environment
 * of the running process the others follow it, as entries with no name. */
static void recover_mutators(struct instance *instance, char **setting)
{
    char *path = must_format("/proc/%" PRIu64 "/environ", instance->figures.pid), *entry = NULL;
    FILE *file = fopen(path, "re");
    size_t capacity = 0;
    for (bool found = false; file && getdelim(&entry, &capacity, '\0', file) > 0;) {
        if (!found) {
            found = !strcmp(entry, *setting);
            continue;
        }
        if (strchr(entry, '='))
            break;
        char *longer = must_format("%s;%s", *setting, entry);
        free(*setting);
        *setting = longer;
    }
    instance->setup.names_our_mutator |= afl_parse_setup(*setting).names_our_mutator;
    if (file)
        fclose(file);
    free(entry);
    free(path);
}

bool instance_read(struct instance *instance, const char *out, const char *name)
{
    char *folder = must_format("%s/%s", out, name), *text = must_alloc(MAX_FILE_BYTES, 1);
    *instance =
        (struct instance){.name = must_format("%s", name), .is_running = afl_folder_is_in_use(folder)};
    afl_file_read_end(folder, "fuzzer_setup", text, MAX_FILE_BYTES);
    parse_setup(text, instance);
    afl_file_read_end(folder, "cmdline", text, MAX_FILE_BYTES);
    split_lines(text, &instance->target);
    afl_file_read_end(folder, "fuzzer_stats", text, MAX_FILE_BYTES);
    afl_parse_stats(text, &instance->figures);
    char *workdir = must_format("/proc/%" PRIu64 "/cwd", instance->figures.pid);
    instance->workdir = instance->is_running ? realpath(workdir, NULL) : NULL;
    for (size_t i = 0; instance->is_running && i < instance->variables.count; i++)
        if (begins_with(instance->variables.items[i], MUTATOR_SETTING))
            recover_mutators(instance, &instance->variables.items[i]);
    free(workdir);
    free(text);
    free(folder);
    if (instance->arguments.count && instance->target.count)
        return true;
    instance_free(instance);
    return false;
}

void instance_free(struct instance *instance)
{
    free(instance->name);
    free(instance->workdir);
    words_free(&instance->variables);
    words_free(&instance->arguments);
    words_free(&instance->target);
}

bool instance_is_attached(const struct instance *instance)
{
    return instance->setup.names_our_mutator &&
           (instance->setup.disables_frameshift || !afl_has_frameshift(instance->figures.version));
}

char *instance_command(const struct instance *instance, const struct words *words)
{
    char *line = words_for_shell(words->items);
    if (!instance->workdir)
        return line;
    char *folder = text_shell_word(instance->workdir), *command = must_format("cd %s && %s", folder, line);
    free(folder);
    free(line);
    return command;
}

char *instance_resume_command(const struct instance *instance, const char *mutator)
{
    struct words words = {0};
    const char *mutators = NULL;
    words_add(&words, must_format("env"));
    for (size_t i = 0; i < instance->variables.count; i++) {
        const char *variable = instance->variables.items[i];
        if (begins_with(variable, MUTATOR_SETTING))
            mutators = variable;
        else if (!begins_with(variable, "AFL_AUTORESUME=") &&
                 !begins_with(variable, "AFL_FRAMESHIFT_DISABLE="))
            words_add(&words, must_format("%s", variable));
    }
    /* Without this, afl-fuzz would wipe the folder. */
    words_add(&words, must_format("AFL_AUTORESUME=1"));
    if (!instance->figures.version[0] || afl_has_frameshift(instance->figures.version))
        words_add(&words, must_format("AFL_FRAMESHIFT_DISABLE=1"));
    if (mutators && instance->setup.names_our_mutator)
        words_add(&words, must_format("%s", mutators));
    else
        words_add(&words,
                  must_format("%s%s%s", mutators ? mutators : MUTATOR_SETTING, mutators ? ";" : "", mutator));
    for (size_t i = 0; i < instance->arguments.count; i++)
        words_add(&words, must_format("%s", instance->arguments.items[i]));
    char *command = instance_command(instance, &words);
    words_free(&words);
    return command;
}
