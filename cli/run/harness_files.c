#include "cli/run/harness_files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analyzer/target/sanitizers.h"
#include "cli/run/harness_options.h"
#include "common/executable.h"
#include "common/log.h"
#include "common/memory.h"

/* NULL if there is none. The caller frees it. */
static char *file_beside(const char *harness, const char *ending)
{
    char *path = must_format("%s%s", harness, ending);
    if (access(path, F_OK) == 0)
        return path;
    free(path);
    return NULL;
}

static void take_dictionary(struct harness_files *files, const char *harness, const char *named,
                            struct fuzzer_settings *settings)
{
    if (named) {
        int folder_size = *named == '/' ? 0 : (int)(basename(harness) - harness);
        char *path = must_format("%.*s%s", folder_size, harness, named);
        if (!(files->dictionary = file_beside(path, "")))
            log_warning("%s.options names the dictionary %s, which is not there", harness, path);
        free(path);
    }
    if (!files->dictionary && !(files->dictionary = file_beside(harness, ".dict")))
        return;
    settings->dictionaries = (struct option_list){(const char **)&files->dictionary, 1};
    log_info("taking the dictionary %s", files->dictionary);
}

/* `given` is how the target would run by the user's settings alone. */
static void take_limits(struct harness_files *files, const char *path, const struct harness_options *options,
                        const struct target_description *given, struct fuzzing_settings *settings)
{
    if (options->timeout_s && !given->timeout_ms) {
        settings->target.timeout = files->timeout = must_format("%" PRIu64, options->timeout_s * 1000);
        log_info("taking timeout=%" PRIu64 " from %s, as -t %s", options->timeout_s, path, files->timeout);
    }
    if (!options->max_length || options->max_length >= MAX_INPUT_BYTES || given->max_length < MAX_INPUT_BYTES)
        return;
    words_add(&files->afl_args, must_format("-G %" PRIu64, options->max_length));
    log_info("taking max_len=%" PRIu64 " from %s, as afl-fuzz's %s", options->max_length, path,
             *files->afl_args.items);
    words_add_copies(&files->afl_args, (char *const *)settings->fuzzers.afl_args.items,
                     settings->fuzzers.afl_args.count);
    settings->fuzzers.afl_args =
        (struct option_list){(const char **)files->afl_args.items, files->afl_args.count};
}

static void take_sanitizer_options(const char *path, const struct words *variables)
{
    for (size_t i = 0; i < variables->count; i++)
        log_info("taking %s from %s", variables->items[i], path);
    sanitizers_add_to_environment(variables);
}

static bool take_options(struct harness_files *files, const char *path, struct harness_options *options,
                         struct fuzzing_settings *settings, struct err *err)
{
    struct ini_file file;
    bool ok = ini_file_read(path, &file, err) && harness_options_read(options, path, &file, err);
    ini_file_free(&file);
    if (!ok)
        return err_fix(err, "mend that file, or give --ignore-harness-files");
    struct target_settings typed = settings->target;
    typed.afl_args = settings->fuzzers.afl_args;
    struct target_description given;
    if (target_describe(&given, &typed, NULL, &(struct err){0})) /* or else it is reported as a wrong call */
        take_limits(files, path, options, &given, settings);
    target_description_free(&given);
    take_sanitizer_options(path, &options->sanitizers);
    if (options->unused.count) {
        char *keys = words_for_shell(options->unused.items);
        log_info("not taking these from %s, as AFL++ has no use for them: %s", path, keys);
        free(keys);
    }
    return true;
}

bool harness_files_take(struct harness_files *files, const char *name, struct fuzzing_settings *settings,
                        struct err *err)
{
    char *harness = executable_locate(name);
    if (!harness)
        return true;
    struct harness_options options = {0};
    char *options_path = file_beside(harness, ".options");
    bool ok = !options_path || take_options(files, options_path, &options, settings, err);
    if (ok && !settings->fuzzers.dictionaries.count)
        take_dictionary(files, harness, options.dictionary, &settings->fuzzers);
    if (ok && !settings->fuzzers.seeds && (files->seeds = file_beside(harness, "_seed_corpus.zip"))) {
        settings->fuzzers.seeds = files->seeds;
        log_info("taking the seeds in %s", files->seeds);
    }
    harness_options_free(&options);
    free(options_path);
    free(harness);
    return ok;
}

void harness_files_free(struct harness_files *files)
{
    free(files->seeds);
    free(files->dictionary);
    free(files->timeout);
    words_free(&files->afl_args);
}
