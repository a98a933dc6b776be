#include "common/cpus.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"

/* Leaves `text` empty if the file cannot be read. */
static void read_text(const char *folder, const char *name, char *text, size_t capacity)
{
    char *path = must_format("%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    text[file ? fread(text, 1, capacity - 1, file) : 0] = '\0';
    if (file)
        fclose(file);
    free(path);
}

/* Version 2 has "QUOTA PERIOD" in one file, version 1 a file for each. No limit is "max" or -1. */
static unsigned limit_of_group(const char *folder)
{
    char text[64], *rest;
    read_text(folder, "cpu.max", text, sizeof text);
    long long quota = strtoll(text, &rest, 10), period = strtoll(rest, NULL, 10);
    if (text[0] == '\0') {
        read_text(folder, "cpu.cfs_quota_us", text, sizeof text);
        quota = strtoll(text, NULL, 10);
        read_text(folder, "cpu.cfs_period_us", text, sizeof text);
        period = strtoll(text, NULL, 10);
    }
    if (quota <= 0 || period <= 0 || quota / period >= UINT_MAX)
        return 0;
    return (unsigned)((quota - 1) / period + 1);
}

static unsigned tighter(unsigned a, unsigned b)
{
    return a == 0 || (b != 0 && b < a) ? b : a;
}

/* Goes up to the mount, which in a container is the container's own group whatever its path on the host. */
static unsigned limit_of_ancestry(const char *root, const char *hierarchy, const char *group)
{
    char *folder = must_format("%s/%s%s", root, hierarchy, group);
    char *below_mount = folder + strlen(folder) - strlen(group);
    unsigned limit = limit_of_group(folder);
    for (char *slash; (slash = strrchr(below_mount, '/'));) {
        *slash = '\0';
        limit = tighter(limit, limit_of_group(folder));
    }
    free(folder);
    return limit;
}

static bool controls_cpu(const char *controllers)
{
    char *list = must_format(",%s,", controllers);
    bool is_listed = strstr(list, ",cpu,") != NULL;
    free(list);
    return is_listed || controllers[0] == '\0';
}

unsigned cpus_cgroup_limit(const char *membership, const char *root)
{
    char *text = must_format("%s", membership), *rest = text;
    unsigned limit = 0;
    for (char *line; (line = strsep(&rest, "\n"));) { /* ID:CONTROLLERS:PATH */
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (line && controllers && controls_cpu(controllers))
            limit = tighter(limit, limit_of_ancestry(root, controllers, line));
    }
    free(text);
    return limit;
}

unsigned cpus_in_affinity_mask(void)
{
    cpu_set_t mask;
    long count =
        sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask) : sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (unsigned)count : 1;
}

unsigned cpus_available(void)
{
    char membership[8192];
    read_text("/proc/self", "cgroup", membership, sizeof membership);
    return tighter(cpus_in_affinity_mask(), cpus_cgroup_limit(membership, "/sys/fs/cgroup"));
}
