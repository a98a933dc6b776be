/* Linked into a target, this registers more edges than the 8 MiB map that a client offers first. */
#include <stdint.h>

enum { EDGES = 9 << 20 };

void __sanitizer_cov_trace_pc_guard_init(uint32_t *start, uint32_t *stop);
void __sanitizer_cov_trace_pc_guard(uint32_t *guard);

static uint32_t guards[EDGES];

__attribute__((constructor(3))) static void register_edges(void)
{
    __sanitizer_cov_trace_pc_guard_init(guards, guards + EDGES);
}

int main(void)
{
    __sanitizer_cov_trace_pc_guard(&guards[EDGES - 1]);
    return 0;
}
