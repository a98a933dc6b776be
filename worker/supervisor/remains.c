#include "worker/supervisor/remains.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/files.h"
#include "common/memory.h"

void remains_adopt_orphans(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

static pid_t parent_of(const char *pid)
{
    char *path = must_format("/proc/%s/stat", pid), line[256];
    FILE *file = fopen(path, "re");
    line[file ? fread(line, 1, sizeof line - 1, file) : 0] = '\0';
    if (file)
        fclose(file);
    free(path);
    const char *name_end = strrchr(line, ')'); /* PID (NAME) STATE PARENT ... */
    size_t skip = strlen(") S ");
    return name_end && strlen(name_end) > skip ? (pid_t)strtol(name_end + skip, NULL, 10) : 0;
}

struct pid_list remains_list_children(void)
{
    struct pid_list children = {0};
    struct name_list names;
    struct err ignored;
    siginfo_t info;
    bool has_children = waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
    if (!has_children || !folder_list("/proc", &names, &ignored))
        return children;
    for (size_t i = 0; i < names.count; i++) {
        pid_t pid = (pid_t)strtol(names.names[i], NULL, 10);
        if (pid > 0 && parent_of(names.names[i]) == getpid()) {
            children.pids = must_reserve(children.pids, &children.capacity, children.count + 1, sizeof pid);
            children.pids[children.count++] = pid;
        }
    }
    name_list_free(&names);
    return children;
}

void remains_remove_segments(pid_t creator, time_t started)
{
    struct shmid_ds segment;
    int last_index = shmctl(0, SHM_INFO, &segment);
    for (int index = 0; index <= last_index; index++) {
        int id = shmctl(index, SHM_STAT, &segment);
        if (id >= 0 && segment.shm_cpid == creator && segment.shm_ctime >= started &&
            segment.shm_perm.__key == IPC_PRIVATE && segment.shm_nattch == 0)
            shmctl(id, IPC_RMID, NULL);
    }
}
