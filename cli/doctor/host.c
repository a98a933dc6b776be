#include "cli/doctor/checklist.h"

#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/cpus.h"

enum { ENOUGH_FREE_MIB = 1024, PTRACE_FOR_ROOT_ONLY = 2 };

struct setting {
    char text[256];
};

/* The first line of a file of the kernel's; empty if there is none. */
static struct setting read_setting(const char *path)
{
    struct setting setting = {""};
    FILE *file = fopen(path, "re");
    if (file && fgets(setting.text, sizeof setting.text, file))
        setting.text[strcspn(setting.text, "\n")] = '\0';
    if (file)
        fclose(file);
    return setting;
}

static void check_cores(struct checklist *list)
{
    unsigned cores = cpus_available();
    if (cores > 1)
        checklist_pass(list, "%u usable cores", cores);
    else
        checklist_flag(list, GRADE_WARNING, "allow it two cores or more",
                       "one usable core, which the fuzzer and the analyzer will share");
}

static void check_crash_handling(struct checklist *list)
{
    struct setting pattern = read_setting("/proc/sys/kernel/core_pattern");
    if (pattern.text[0] != '|')
        checklist_pass(list, "crashes reach the fuzzer at once (core_pattern is no pipe)");
    else
        checklist_flag(list, getenv("AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES") ? GRADE_WARNING : GRADE_FAILURE,
                       "sudo sysctl kernel.core_pattern=core, or set AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1",
                       "crashes go to %.*s first, so afl-fuzz may take them for hangs",
                       (int)strcspn(pattern.text + 1, " "), pattern.text + 1);
    long scope = strtol(read_setting("/proc/sys/kernel/yama/ptrace_scope").text, NULL, 10);
    if (scope > PTRACE_FOR_ROOT_ONLY || (scope == PTRACE_FOR_ROOT_ONLY && geteuid() != 0))
        checklist_flag(list, GRADE_WARNING,
                       "set kernel.yama.ptrace_scope to 1, or give the analyzer a --sanitizer-build",
                       "ptrace is forbidden, so crashes can be grouped only by their signal");
}

static void check_governor(struct checklist *list)
{
    struct setting governor = read_setting("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor");
    if (governor.text[0] && strcmp(governor.text, "performance") != 0 && !getenv("AFL_SKIP_CPUFREQ"))
        checklist_flag(list, GRADE_WARNING,
                       "sudo cpupower frequency-set -g performance, or set AFL_SKIP_CPUFREQ=1",
                       "the CPU's governor is %s, with which afl-fuzz may refuse to start", governor.text);
}

static void check_sanitizer_options(struct checklist *list)
{
    const char *options = getenv("ASAN_OPTIONS");
    if (options && (!strstr(options, "abort_on_error=1") || !strstr(options, "symbolize=0")))
        checklist_flag(list, GRADE_FAILURE, "add abort_on_error=1:symbolize=0 to it, or unset it",
                       "afl-fuzz refuses ASAN_OPTIONS=%s", options);
}

static void check_watches(struct checklist *list)
{
    int fd = inotify_init1(IN_CLOEXEC);
    if (fd >= 0 && inotify_add_watch(fd, "/proc", IN_CREATE) >= 0)
        checklist_pass(list, "queue folders can be watched (inotify)");
    else
        checklist_flag(list, GRADE_FAILURE,
                       "sudo sysctl fs.inotify.max_user_instances=1024 fs.inotify.max_user_watches=524288",
                       "this user has no inotify instances or watches left");
    if (fd >= 0)
        close(fd);
}

static void check_disk(struct checklist *list, const char *folder)
{
    struct statvfs disk;
    if (statvfs(folder, &disk) != 0)
        return;
    double free_mib = (double)disk.f_bavail * (double)disk.f_frsize / (1 << 20);
    const char *where = strcmp(folder, ".") ? folder : "this folder";
    if (free_mib >= ENOUGH_FREE_MIB)
        checklist_pass(list, "%.0f GiB free in %s", free_mib / 1024, where);
    else
        checklist_flag(list, GRADE_WARNING, "free some space, or put the output folder on another disk",
                       "only %.0f MiB free in %s", free_mib, where);
}

void check_host(struct checklist *list, const char *out)
{
    checklist_heading(list, "Host");
    check_cores(list);
    check_crash_handling(list);
    check_governor(list);
    check_sanitizer_options(list);
    check_watches(list);
    check_disk(list, out && access(out, F_OK) == 0 ? out : ".");
}
