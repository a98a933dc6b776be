/* cpus: how much of the machine this process may use. */
#pragma once

/* The CPUs in its affinity mask, or its control group's CPU limit rounded up if that is less. At least 1. */
unsigned cpus_available(void);
unsigned cpus_in_affinity_mask(void);
/* The tightest CPU limit, rounded up, on the groups that `membership` (the text of /proc/self/cgroup) names
 * in the hierarchies mounted under `root`, and on their ancestors. 0 when there is none. */
unsigned cpus_cgroup_limit(const char *membership, const char *root);
