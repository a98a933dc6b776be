#include "cli/run/cores.h"

enum { CORES_PER_ANALYZER = 16 };

unsigned cores_default_analyzers(unsigned cores)
{
    return cores < CORES_PER_ANALYZER ? 1 : cores / CORES_PER_ANALYZER;
}

unsigned cores_default_fuzzers(unsigned cores, unsigned analyzers)
{
    return cores > analyzers ? cores - analyzers : 1;
}

bool cores_leave_to_fuzzers(cpu_set_t *cpus, unsigned fuzzers)
{
    for (int cpu = 0; cpu < CPU_SETSIZE && fuzzers > 0; cpu++) {
        fuzzers -= CPU_ISSET(cpu, cpus) != 0;
        CPU_CLR(cpu, cpus);
    }
    return CPU_COUNT(cpus) >= 2;
}
