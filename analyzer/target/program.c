#include "analyzer/target/program.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/executable.h"
#include "common/memory.h"

enum { MAX_TIMEOUT_MS = 3600 * 1000, MIN_MEMORY_BYTES = 5 << 20 };
enum { MSAN_EXIT = 86, LSAN_EXIT = 23 };

const struct option_spec target_options[] = {
    {.name = "timeout",
     .letter = 't',
     .type = OPTION_TEXT,
     .offset = offsetof(struct target_settings, timeout),
     .argument = "MS",
     .help = "longest run of the target, as for afl-fuzz; measured if not given"},
    {.name = "memory",
     .letter = 'm',
     .type = OPTION_TEXT,
     .offset = offsetof(struct target_settings, memory),
     .argument = "MB",
     .help = "memory limit of the target, as for afl-fuzz; none if not given"},
    {.name = "workdir",
     .type = OPTION_TEXT,
     .offset = offsetof(struct target_settings, workdir),
     .argument = "DIR",
     .help = "analyze with the target running in DIR, not in a scratch folder"},
    {0},
};

static bool parse_timeout(const char *text, uint64_t *timeout_ms, struct err *err)
{
    *timeout_ms = 0;
    if (!text)
        return true;
    char *rest;
    *timeout_ms = strtoull(text, &rest, 10);
    if (isdigit((unsigned char)*text) && (!*rest || !strcmp(rest, "+")) && *timeout_ms > 0 &&
        *timeout_ms <= MAX_TIMEOUT_MS)
        return true;
    err_set(err, "-t '%s' is not a time from 1 to %d milliseconds", text, MAX_TIMEOUT_MS);
    return err_fix(err, "give a whole number, as in -t 500");
}

static bool parse_memory(const char *text, uint64_t *bytes, struct err *err)
{
    static const char units[] = "kMGT";
    *bytes = 0;
    if (!text || !strcmp(text, "none") || !strcmp(text, "0"))
        return true;
    char *rest;
    uint64_t count = strtoull(text, &rest, 10);
    const char *unit = strchr(units, *rest ? *rest : 'M');
    if (isdigit((unsigned char)*text) && unit && strlen(rest) <= 1 &&
        !__builtin_mul_overflow(count, UINT64_C(1024) << (10 * (unit - units)), bytes) &&
        *bytes >= MIN_MEMORY_BYTES)
        return true;
    err_set(err, "-m '%s' is not a memory size of 5 megabytes or more", text);
    return err_fix(err, "give megabytes or a unit, as in -m 512 or -m 2G, or -m none");
}

bool target_settings_check(const struct target_settings *settings, struct err *err)
{
    uint64_t unused;
    return parse_timeout(settings->timeout, &unused, err) && parse_memory(settings->memory, &unused, err);
}

char *absolute_path(const char *path)
{
    char *here = path[0] == '/' ? NULL : getcwd(NULL, 0);
    char *absolute =
        here ? must_format("%s/%s", here, strncmp(path, "./", 2) ? path : path + 2) : must_format("%s", path);
    free(here);
    return absolute;
}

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
    program->path = strchr(name, '/') ? absolute_path(name) : search_path(name);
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
    program->sanitized = holds(image, "__asan_init") || holds(image, "__msan_init") ||
                         holds(image, "__lsan_init") || holds(image, "__ubsan_handle_");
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
    read_signatures(program, (struct bytes){image, (size_t)size});
    munmap(image, (size_t)size);
    /* afl-fuzz's own way to describe a target that hides behind a wrapper. */
    program->persistent |= getenv("AFL_PERSISTENT") != NULL;
    program->deferred |= getenv("AFL_DEFER_FORKSRV") != NULL;
    return true;
}

/* The target runs in another folder, so "shim.py" and "--rules=x.txt" must go on naming the same files.
 * A bare word that happens to name a folder, like "build", is more likely a subcommand. */
static char *anchored(const char *word)
{
    const char *equals = word[0] == '-' ? strchr(word, '=') : NULL;
    const char *path = equals ? equals + 1 : word;
    if (!is_file(path) && !(strpbrk(path, "./") && access(path, F_OK) == 0))
        return must_format("%s", word);
    char *absolute = absolute_path(path);
    char *result = must_format("%.*s%s", (int)(path - word), word, absolute);
    free(absolute);
    return result;
}

static void copy_arguments(struct program *program, char *const *words)
{
    size_t count = 0;
    while (words[count])
        count++;
    /* The driver is quickest through shared memory, and 4.04c's aborts when it is offered both. */
    if (program->libfuzzer_style && count == 2 && !strcmp(words[1], "@@"))
        count = 1;
    program->argv = must_alloc(count + 1, sizeof *program->argv);
    program->argv[0] = must_format("%s", program->path);
    for (size_t i = 1; i < count; i++) {
        program->argv[i] = program->workdir ? must_format("%s", words[i]) : anchored(words[i]);
        program->takes_file |= strstr(words[i], "@@") != NULL;
    }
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

bool program_load(struct program *program, char *const *words, const struct target_settings *settings,
                  struct err *err)
{
    const char *crash_exit = getenv("AFL_CRASH_EXITCODE");
    *program = (struct program){.name = must_format("%s", words[0]),
                                .crash_exit = crash_exit ? (uint8_t)strtol(crash_exit, NULL, 10) : -1};
    if (!parse_timeout(settings->timeout, &program->timeout_ms, err) ||
        !parse_memory(settings->memory, &program->memory_bytes, err) ||
        !choose_workdir(program, settings->workdir, err) || !locate(program, err) || !inspect(program, err))
        return false;
    copy_arguments(program, words);
    return true;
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
    return WIFSIGNALED(status) || code == program->crash_exit ||
           (program->sanitized && (code == MSAN_EXIT || code == LSAN_EXIT));
}

void program_free(struct program *program)
{
    for (size_t i = 0; program->argv && program->argv[i]; i++)
        free(program->argv[i]);
    free(program->argv);
    free(program->name);
    free(program->path);
    free(program->workdir);
    *program = (struct program){0};
}
