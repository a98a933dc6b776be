#include "analyzer/target/program.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analyzer/target/comparison_log.h"
#include "analyzer/target/file_view.h"
#include "analyzer/target/input_file.h"
#include "common/executable.h"
#include "common/memory.h"
#include "proto/wire/triage.h"

enum { MSAN_EXIT = 86, LSAN_EXIT = 23 };

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static char *search_path(const char *name)
{
    char *found = executable_on_path(name), *absolute = found ? absolute_path(found) : NULL;
    free(found);
    return absolute;
}

static bool locate(struct program *program, struct err *err)
{
    const char *name = program->name;
    program->path = strchr(name, '/') ? target_path(&program->target, name) : search_path(name);
    if (!program->path) {
        err_set(err, "the target %s is not found on PATH", name);
        return is_file(name) ? err_fix(err, "write ./%s for the file in this folder", name)
                             : err_fix(err, "give its path after --, as in -- ./target");
    }
    if (access(program->path, F_OK) != 0) {
        err_errno(err, errno, "cannot find the target %s", name);
        return err_fix(err, "check the path after --, and build the target with afl-clang-fast");
    }
    if (!is_file(program->path)) {
        err_set(err, "the target %s is not a file", name);
        return err_fix(err, "name the program itself after --");
    }
    if (access(program->path, X_OK) != 0) {
        err_set(err, "the target %s is not executable", name);
        return err_fix(err, "chmod +x %s", name);
    }
    return true;
}

static bool holds(struct bytes image, const char *text)
{
    return memmem(image.data, image.size, text, strlen(text)) != NULL;
}

static void read_signatures(struct program *program, struct bytes image)
{
    program->instrumented = holds(image, "__AFL_SHM_ID");
    program->persistent = holds(image, "##SIG_AFL_PERSISTENT##");
    program->deferred = holds(image, "##SIG_AFL_DEFER_FORKSRV##");
    program->libfuzzer_style =
        holds(image, program->persistent ? "AFL_DRIVER_CLOSE_FD_MASK" : "libFuzzer: deadly signal");
    program->has_asan = holds(image, "__asan_init");
    program->has_lsan = holds(image, "__lsan_init");
    program->has_msan = holds(image, "__msan_init");
    program->has_ubsan = holds(image, "__ubsan_handle_");
    program->sanitized = program->has_asan || program->has_lsan || program->has_msan || program->has_ubsan;
    /* AFL_USE_UBSAN leaves no name behind, only the instruction that clang traps with on x86: ud1 N(%eax). */
    program->has_ubsan_traps = program->is_sanitizer_build && holds(image, "\x67\x0f\xb9\x40");
}

/* By variables that the runtime has come to read. Behind a wrapper the newest is assumed. */
static unsigned version_of_runtime(const struct program *program, struct bytes image)
{
    if (!program->instrumented || holds(image, "AFL_CHILD_SYNC_SHM"))
        return 502;
    return holds(image, "AFL_IGNORE_PROBLEMS_COVERAGE") ? 421 : 404;
}

/* Sanitizers reserve terabytes, and there is no telling what lies behind a wrapper. */
static bool starts_under_memory_limit(const struct program *program, struct bytes image)
{
    return program->instrumented && !program->is_sanitizer_build && !program->has_asan &&
           !program->has_lsan && !program->has_msan && !holds(image, "__tsan_init");
}

static bool inspect(struct program *program, struct err *err)
{
    int fd = open(program->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return err_errno(err, errno, "cannot read the target %s", program->name);
    off_t size = fstat(fd, &program->file) == 0 ? program->file.st_size : 0;
    void *image = size > 0 ? mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;
    int code = size > 0 ? errno : ENOEXEC;
    close(fd);
    if (image == MAP_FAILED) {
        err_errno(err, code, "cannot read the target %s", program->name);
        return err_fix(err, "build it again with afl-clang-fast");
    }
    struct bytes content = {image, (size_t)size};
    read_signatures(program, content);
    if (starts_under_memory_limit(program, content))
        target_limit_memory(&program->target);
    program->afl_version =
        program->target.afl_version ? program->target.afl_version : version_of_runtime(program, content);
    munmap(image, (size_t)size);
    /* afl-fuzz's own way to describe a target that hides behind a wrapper. */
    program->persistent |= target_has_switch(&program->target, "AFL_PERSISTENT");
    program->deferred |= target_has_switch(&program->target, "AFL_DEFER_FORKSRV");
    return true;
}

/* The target runs in another folder, so "shim.py" and "--rules=x.txt" must go on naming the same files.
 * A bare word that happens to name a folder, like "build", is more likely a subcommand. */
char *program_anchor(const struct program *program, const char *word)
{
    char *absolute = target_path(&program->target, word);
    if (!program->workdir && (is_file(absolute) || (strpbrk(word, "./") && access(absolute, F_OK) == 0)))
        return absolute;
    free(absolute);
    return must_format("%s", word);
}

static bool choose_workdir(struct program *program, const char *workdir, struct err *err)
{
    if (!workdir)
        return true;
    program->workdir = absolute_path(workdir);
    struct stat status;
    if (stat(workdir, &status) == 0 && S_ISDIR(status.st_mode))
        return true;
    err_set(err, "--workdir %s is not a folder", workdir);
    return err_fix(err, "create it, or leave the flag out to use a scratch folder");
}

static bool load_described(struct program *program, const char *name, const char *workdir, struct err *err)
{
    program->name = must_format("%s", name);
    if (!choose_workdir(program, workdir, err) || !locate(program, err) || !inspect(program, err))
        return false;
    input_file_place(program);
    return true;
}

bool program_load(struct program *program, char *const *words, const struct target_settings *settings,
                  struct err *err)
{
    *program = (struct program){0};
    if (!target_describe(&program->target, settings, words, err))
        return false;
    if (program->target.command.count)
        return load_described(program, program->target.command.items[0], settings->workdir, err);
    return err_set(err, "%s/fuzzer_setup names no target", settings->instance);
}

bool program_load_sanitizer_build(struct program *program, const char *path, char *const *words,
                                  const struct target_settings *settings, struct err *err)
{
    *program = (struct program){.is_sanitizer_build = true};
    if (!target_describe(&program->target, settings, words, err))
        return false;
    program->target.memory_bytes = 0; /* a sanitizer cannot start under a limit */
    return load_described(program, path, settings->workdir, err);
}

bool program_load_cmplog_build(struct program *program, const char *path, char *const *words,
                               const struct target_settings *settings, struct err *err)
{
    *program = (struct program){.logs_comparisons = true};
    if (!target_describe(&program->target, settings, words, err) ||
        !load_described(program, path, settings->workdir, err))
        return false;
    if (program->target.memory_bytes)
        program->target.memory_bytes += COMPARISON_LOG_BYTES;
    return true;
}

bool program_reads_our_input(const struct program *program, struct err *err)
{
    if (program->fixed_file != FIXED_FILE_SHARED)
        return true;
    if (file_view_check(program->fixed_path, err))
        err_set(err, "that failed at the start");
    err_add_context(err, "the target opens %s (-f) by itself, and cannot be given a private copy of it",
                    program->target.input_file);
    return err_fix(err, "name that file among the target's arguments, or allow user namespaces; "
                        "shiftwork run --analyzers 0 fuzzes without analysis");
}

bool program_is_unchanged(const struct program *program, struct err *err)
{
    const struct stat *then = &program->file;
    struct stat now;
    if (stat(program->path, &now) == 0 && now.st_ino == then->st_ino && now.st_size == then->st_size &&
        now.st_mtim.tv_sec == then->st_mtim.tv_sec && now.st_mtim.tv_nsec == then->st_mtim.tv_nsec)
        return true;
    err_set(err, "the target %s was removed or built again while in use", program->name);
    return err_fix(err, "start again, to use the new build");
}

bool program_has_crashed(const struct program *program, int status)
{
    int code = WEXITSTATUS(status);
    if (WIFSIGNALED(status) || code == program->target.crash_exit)
        return true;
    if (program->afl_version >= AFL_TELLS_SANITIZERS_APART)
        return (program->has_msan && code == MSAN_EXIT) || (program->has_lsan && code == LSAN_EXIT);
    return (program->has_asan || program->has_lsan || program->has_msan) &&
           (code == MSAN_EXIT || code == LSAN_EXIT);
}

/* ASan's and MSan's runtimes hold those of the others, so only one is named. */
unsigned program_sanitizers(const struct program *program)
{
    return program->has_asan                                ? SANITIZER_ADDRESS
           : program->has_msan                              ? SANITIZER_MEMORY
           : program->has_lsan                              ? SANITIZER_LEAK
           : program->has_ubsan || program->has_ubsan_traps ? SANITIZER_UNDEFINED
                                                            : SANITIZER_OTHER;
}

bool program_keeps_originals(const struct program *program)
{
    return program->target.keeps_originals && program->afl_version >= AFL_KEEPS_ORIGINALS;
}

void program_free(struct program *program)
{
    for (size_t i = 0; i < program->argument_count; i++) {
        free(program->arguments[i].head);
        free(program->arguments[i].tail);
    }
    free(program->arguments);
    free(program->input_name);
    free(program->fixed_path);
    target_description_free(&program->target);
    free(program->name);
    free(program->path);
    free(program->workdir);
    *program = (struct program){0};
}
