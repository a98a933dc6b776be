#include "cli/coverage/replayer.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analyzer/target/preparer.h"
#include "analyzer/target/solo.h"
#include "common/clock.h"
#include "common/files.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/target/variables.h"
#include "coordinator/store/corpus.h"

enum {
    /* A profile can take megabytes, so one is kept for each share of the inputs and not for each input. */
    MAX_SHARES = 64,
    DEFAULT_LIMIT_MS = 10000, /* a coverage build is slower, and starts anew each time */
    LOG_EVERY_MS = 5000,
};

struct replayer {
    struct replayer_parts parts;
    struct preparer *preparer;
    size_t share_size;
    struct replay_counts counts;
    char *last_output;
    uint64_t log_due_ms;
};

struct replayer *replayer_create(const struct replayer_parts *parts, struct err *err)
{
    struct preparer *preparer = preparer_create(parts->program, parts->cancel, err);
    if (!preparer)
        return NULL;
    struct replayer *replayer = must_alloc(1, sizeof *replayer);
    *replayer =
        (struct replayer){.parts = *parts, .preparer = preparer, .share_size = parts->count / MAX_SHARES + 1};
    return replayer;
}

void replayer_destroy(struct replayer *replayer)
{
    if (!replayer)
        return;
    preparer_destroy(replayer->preparer);
    free(replayer->last_output);
    free(replayer);
}

static bool run_one(struct replayer *replayer, uint64_t input, struct err *err)
{
    const struct replayer_parts *parts = &replayer->parts;
    struct bytes content = corpus_content(parts->store, input);
    content.data = content.data ? must_copy(content.data, content.size) : NULL;
    store_release_rows(parts->store);
    struct prepared prepared;
    bool is_runnable = content.data &&
                       preparer_apply(replayer->preparer, content, AS_ENTRY, &prepared, err) &&
                       !prepared.is_dropped;
    uint64_t limit_ms = parts->program->target.timeout_ms;
    struct solo_plan plan = {.program = parts->program,
                             .input = is_runnable ? prepared.content : content,
                             .limit_ms = limit_ms ? limit_ms : DEFAULT_LIMIT_MS,
                             .cancel = parts->cancel};
    struct solo_result result = {0};
    *err = (struct err){0};
    bool ok = !is_runnable || solo_run(&plan, &result, err);
    replayer->counts.skipped += !is_runnable;
    replayer->counts.hung += result.timed_out;
    /* libFuzzer catches the signal, and exits. */
    replayer->counts.crashed += result.output && !result.timed_out &&
                                (program_has_crashed(parts->program, result.status) ||
                                 (result.status && strstr(result.output, "SUMMARY: ")));
    free(replayer->last_output);
    replayer->last_output = result.output;
    free((void *)content.data);
    return ok && (!*parts->cancel || err_set(err, "interrupted"));
}

static void show_progress(struct replayer *replayer, size_t done)
{
    char *line = must_format("replaying: %zu of %zu inputs", done, replayer->parts.count);
    if (isatty(STDERR_FILENO)) {
        log_set_status_line(line);
    } else if (clock_monotonic_ms() >= replayer->log_due_ms) {
        log_info("%s", line);
        replayer->log_due_ms = clock_monotonic_ms() + LOG_EVERY_MS;
    }
    free(line);
}

/* With %m, each run adds to the profile that is there. */
static bool begin_folder(struct replayer *replayer, const char *folder, struct err *err)
{
    struct target_description *target = &replayer->parts.program->target;
    variables_remove(&target->target_env, "LLVM_PROFILE_FILE");
    variables_put(&target->environment, must_format("LLVM_PROFILE_FILE=%s/%%m.profraw", folder));
    return folder_remove(folder, err) && folder_create(folder, 0700, err);
}

static char *folder_of_share(const struct replayer *replayer, size_t index)
{
    return must_format("%s/share-%zu", replayer->parts.llvm->scratch, index / replayer->share_size);
}

/* A run that crashes leaves an empty file. */
static void list_profiles(const char *folder, struct words *profiles)
{
    struct name_list names;
    if (!folder_list(folder, &names, &(struct err){0}))
        return;
    for (size_t i = 0; i < names.count; i++) {
        char *path = must_format("%s/%s", folder, names.names[i]);
        struct stat file;
        if (stat(path, &file) == 0 && file.st_size > 0)
            words_add(profiles, path);
        else
            free(path);
    }
    name_list_free(&names);
}

static bool run_again(struct replayer *replayer, size_t first, size_t end, struct words *profiles,
                      struct err *err)
{
    char *folder = must_format("%s/part", replayer->parts.llvm->scratch);
    bool ok = begin_folder(replayer, folder, err);
    for (size_t i = first; ok && i < end; i++)
        ok = run_one(replayer, replayer->parts.inputs[i], err);
    list_profiles(folder, profiles);
    free(folder);
    return ok;
}

bool replayer_merge(struct replayer *replayer, size_t first, size_t end, bool *has_profile, struct err *err)
{
    size_t size = replayer->share_size;
    bool is_whole_shares = first % size == 0 && (end % size == 0 || end == replayer->parts.count);
    struct words profiles = {0};
    for (size_t i = first; is_whole_shares && i < end; i += size) {
        char *folder = folder_of_share(replayer, i);
        list_profiles(folder, &profiles);
        free(folder);
    }
    bool ok = is_whole_shares || run_again(replayer, first, end, &profiles, err);
    *has_profile = profiles.count > 0;
    ok = ok && (!*has_profile || llvm_merge(replayer->parts.llvm, &profiles, err));
    words_free(&profiles);
    return ok && (!*replayer->parts.cancel || err_set(err, "interrupted"));
}

size_t replayer_middle(const struct replayer *replayer, size_t first, size_t end)
{
    size_t size = replayer->share_size, shares = (end - first + size - 1) / size;
    return first + (shares > 1 ? shares / 2 * size : (end - first) / 2);
}

static bool explain_no_profile(const struct replayer *replayer, struct err *err)
{
    enum { SHOWN_BYTES = 400 };
    const char *output = replayer->last_output ? replayer->last_output : "";
    size_t size = strlen(output);
    err_set(err, "%s wrote no profile for any of %zu inputs (%zu crashed it, %zu hung it)%s%s",
            replayer->parts.program->name, replayer->parts.count, replayer->counts.crashed,
            replayer->counts.hung, size ? "; it last printed:\n" : "",
            output + (size > SHOWN_BYTES ? size - SHOWN_BYTES : 0));
    return err_fix(
        err, "link it with -fprofile-instr-generate too, give it its arguments (@@ for the input's path), "
             "and have it end by exit() or by returning from main(), not by _exit()");
}

bool replayer_run_all(struct replayer *replayer, struct replay_counts *counts, struct err *err)
{
    bool ok = true, has_profile;
    for (size_t i = 0; ok && i < replayer->parts.count; i++) {
        char *folder = folder_of_share(replayer, i);
        show_progress(replayer, i);
        ok = (i % replayer->share_size || begin_folder(replayer, folder, err)) &&
             run_one(replayer, replayer->parts.inputs[i], err);
        free(folder);
    }
    *counts = replayer->counts;
    return ok && replayer_merge(replayer, 0, replayer->parts.count, &has_profile, err) &&
           (has_profile || explain_no_profile(replayer, err));
}
