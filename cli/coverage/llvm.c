#include "cli/coverage/llvm.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/executable.h"
#include "common/files.h"
#include "common/log.h"
#include "common/memory.h"

enum { MAX_FILE_BYTES = INT32_MAX, LONGEST_COMPLAINT = 600 };

/* Sets the version too. */
static bool inspect(struct llvm *llvm, const char *path, bool *has_mapping, struct err *err)
{
    static const char mapping[] = "__llvm_covmap", clang[] = "clang version ";
    uint8_t *image;
    size_t size;
    if (!file_read(path, MAX_FILE_BYTES, &image, &size, err))
        return false;
    if (memmem(image, size, mapping, strlen(mapping))) {
        const char *version = memmem(image, size, clang, strlen(clang));
        llvm->version = version ? (unsigned)strtoul(version + strlen(clang), NULL, 10) : 0;
        *has_mapping = true;
    }
    free(image);
    return true;
}

static bool advise_version(const struct llvm *llvm, struct err *err)
{
    if (llvm->version)
        return err_fix(
            err,
            "this build needs the tools of LLVM %u: install llvm-%u, or name their folder with --llvm-bin",
            llvm->version, llvm->version);
    return err_fix(err,
                   "install the LLVM whose compiler made the build (`rustc -vV` names Rust's), and name the "
                   "folder of its tools with --llvm-bin");
}

static char *find_tool(const struct llvm *llvm, const char *name)
{
    if (llvm->settings->folder) {
        char *path = must_format("%s/%s", llvm->settings->folder, name);
        if (executable_exists(path))
            return path;
        free(path);
        return NULL;
    }
    char *versioned = must_format("%s-%u", name, llvm->version), *path = executable_on_path(versioned);
    free(versioned);
    return path ? path : executable_on_path(name);
}

bool llvm_open(struct llvm *llvm, const struct llvm_settings *settings, const char *build,
               const char *scratch, struct err *err)
{
    *llvm = (struct llvm){.settings = settings, .scratch = scratch};
    for (size_t i = 0; i <= settings->libraries.count; i++) {
        const char *path = i ? settings->libraries.items[i - 1] : build;
        bool has_mapping = false;
        if (!inspect(llvm, path, &has_mapping, err))
            return false;
        if (!has_mapping && (i || !settings->libraries.count)) {
            err_set(err, "%s is not a coverage build", path);
            return err_fix(err,
                           "compile and link the harness and the library with clang -fprofile-instr-generate "
                           "-fcoverage-mapping (add -fsanitize=fuzzer for a libFuzzer harness); if only a "
                           "library or a program behind a wrapper is built so, name it with --object");
        }
        llvm->build = has_mapping && !llvm->build ? path : llvm->build;
    }
    llvm->profdata = find_tool(llvm, "llvm-profdata");
    llvm->cov = find_tool(llvm, "llvm-cov");
    llvm->demangler = find_tool(llvm, "llvm-cxxfilt");
    if (llvm->profdata && llvm->cov)
        return true;
    err_set(err, "there is no %s in %s", llvm->profdata ? "llvm-cov" : "llvm-profdata",
            settings->folder ? settings->folder : "PATH");
    return advise_version(llvm, err);
}

void llvm_close(struct llvm *llvm)
{
    free(llvm->profdata);
    free(llvm->cov);
    free(llvm->demangler);
}

static bool report_failure(const struct llvm *llvm, const char *tool, const char *errors, struct err *err)
{
    uint8_t *text = NULL;
    size_t size = 0;
    file_read(errors, MAX_FILE_BYTES, &text, &size, err);
    const char *said = size ? (char *)text : "it said nothing";
    size_t length = strcspn(said, "\n");
    err_set(err, "%s failed: %.*s", tool, length < LONGEST_COMPLAINT ? (int)length : LONGEST_COMPLAINT, said);
    if (strcasestr(said, "version") || strstr(said, "unrecognized") || strstr(said, "malformed"))
        advise_version(llvm, err);
    free(text);
    return false;
}

/* Frees the words. Its input and output are the files "in" and "out" of the scratch folder. */
static bool run_tool(const struct llvm *llvm, struct words *words, struct err *err)
{
    char *paths[] = {must_format("%s/in", llvm->scratch), must_format("%s/out", llvm->scratch),
                     must_format("%s/errors", llvm->scratch)};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = 0; fd < (int)COUNT_OF(paths); fd++)
        posix_spawn_file_actions_addopen(&actions, fd, paths[fd],
                                         O_CREAT | (fd ? O_WRONLY | O_TRUNC : O_RDONLY), 0600);
    pid_t pid;
    int status = 0, code = posix_spawn(&pid, words->items[0], &actions, NULL, words->items, environ);
    while (code == 0 && waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    bool ok = code ? err_errno(err, code, "run %s", words->items[0])
                   : status == 0 || report_failure(llvm, words->items[0], paths[STDERR_FILENO], err);
    posix_spawn_file_actions_destroy(&actions);
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        free(paths[i]);
    words_free(words);
    return ok;
}

static struct words words_of(const char *const *items)
{
    struct words words = {0};
    words_add_copies(&words, (char *const *)items, SIZE_MAX);
    return words;
}

bool llvm_merge(const struct llvm *llvm, const struct words *profiles, struct err *err)
{
    /* A run that is killed while it writes leaves a bad file, which must not spoil the others. */
    struct words words =
        words_of((const char *[]){llvm->profdata, "merge", "-sparse", "-failure-mode=all", NULL});
    words_add(&words, must_format("-output=%s/merged", llvm->scratch));
    words_add_copies(&words, profiles->items, profiles->count);
    return run_tool(llvm, &words, err);
}

static struct words cov_words(const struct llvm *llvm, const char *command)
{
    struct words words = words_of((const char *[]){llvm->cov, command, llvm->build, NULL});
    words_add(&words, must_format("-instr-profile=%s/merged", llvm->scratch));
    for (size_t i = 0; i < llvm->settings->libraries.count; i++)
        if (llvm->settings->libraries.items[i] != llvm->build)
            words_add(&words, must_format("-object=%s", llvm->settings->libraries.items[i]));
    return words;
}

json_t *llvm_export(const struct llvm *llvm, const struct words *sources, struct err *err)
{
    struct words words = cov_words(llvm, "export");
    words_add(&words, must_format("-skip-expansions"));
    if (sources) {
        words_add(&words, must_format("-skip-functions"));
        words_add_copies(&words, sources->items, sources->count);
    }
    if (!run_tool(llvm, &words, err))
        return NULL;
    char *path = must_format("%s/out", llvm->scratch);
    json_error_t error;
    json_t *document = json_load_file(path, 0, &error);
    json_t *data = json_incref(json_array_get(json_object_get(document, "data"), 0));
    if (!data)
        err_record(err, 0, "cannot read what %s exported: %s", llvm->cov,
                   document ? "it has no data" : error.text);
    json_decref(document);
    free(path);
    return data;
}

bool llvm_write_html(const struct llvm *llvm, const char *folder, struct err *err)
{
    struct words words = cov_words(llvm, "show");
    words_add(&words, must_format("-format=html"));
    words_add(&words, must_format("-show-branches=count"));
    words_add(&words, must_format("-output-dir=%s", folder));
    if (llvm->demangler)
        words_add(&words, must_format("-Xdemangler=%s", llvm->demangler));
    if (llvm->settings->moved_sources)
        words_add(&words, must_format("-path-equivalence=%s", llvm->settings->moved_sources));
    return run_tool(llvm, &words, err);
}

static bool write_lines(const char *path, const struct words *lines, struct err *err)
{
    FILE *file = fopen(path, "we");
    for (size_t i = 0; file && i < lines->count; i++)
        fprintf(file, "%s\n", lines->items[i]);
    return (file && fclose(file) == 0) || err_errno(err, errno, "write %s", path);
}

bool llvm_demangle(const struct llvm *llvm, struct words *names, struct err *err)
{
    if (!llvm->demangler) {
        log_warning("there is no llvm-cxxfilt, so calls to functions of C++ and Rust are not followed");
        return true;
    }
    char *in = must_format("%s/in", llvm->scratch), *out = must_format("%s/out", llvm->scratch);
    uint8_t *text = NULL;
    size_t size;
    bool ok = write_lines(in, names, err);
    struct words words = ok ? words_of((const char *[]){llvm->demangler, NULL}) : (struct words){0};
    ok = ok && run_tool(llvm, &words, err) && file_read(out, MAX_FILE_BYTES, &text, &size, err);
    char *rest = (char *)text;
    for (size_t i = 0; rest && i < names->count; i++) {
        free(names->items[i]);
        names->items[i] = must_format("%s", strsep(&rest, "\n"));
    }
    free(text);
    free(in);
    free(out);
    return ok;
}
