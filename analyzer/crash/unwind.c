#include "analyzer/crash/unwind.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>

#include "analyzer/crash/libdw.h"

enum { GUARD_REACH = 64 << 10 }; /* a fault this near the stack pointer is the stack's end */

struct walk {
    Dwfl *session;
    struct symbols *symbols;
    struct stack *stack;
};

static bool push_address(struct walk *walk, Dwarf_Addr address)
{
    Dwfl_Module *module = dwfl_addrmodule(walk->session, address);
    Dwarf_Addr bias, start, end;
    const char *path = dwfl_module_info(module, NULL, &start, &end, NULL, NULL, NULL, NULL);
    if (!path || address < start || address >= end || !dwfl_module_getelf(module, &bias))
        return false;
    symbols_push(walk->symbols, path, address - bias, walk->stack);
    return true;
}

static int visit(Dwfl_Frame *frame, void *context)
{
    struct walk *walk = context;
    Dwarf_Addr address;
    bool is_exact; /* or else a return address, which lies just past the call */
    bool known = dwfl_frame_pc(frame, &address, &is_exact) && push_address(walk, address - !is_exact);
    return known && walk->stack->count < MAX_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

/* The file ends with the stack pointer and the program counter, on every architecture. 0 if unknown. */
static uintptr_t stack_pointer_of(pid_t thread)
{
    char text[256];
    snprintf(text, sizeof text, "/proc/%d/syscall", thread);
    FILE *file = fopen(text, "re");
    if (!file)
        return 0;
    char *space = fgets(text, sizeof text, file) ? strrchr(text, ' ') : NULL;
    fclose(file);
    if (space)
        *space = '\0';
    space = space ? strrchr(text, ' ') : NULL;
    return space ? strtoull(space, NULL, 16) : 0;
}

void unwind_thread(pid_t thread, const siginfo_t *signal, struct symbols *symbols, struct stack *stack)
{
    uintptr_t top = stack_pointer_of(thread), fault = (uintptr_t)signal->si_addr;
    stack->count = 0;
    stack->overflowed = signal->si_signo == SIGSEGV && signal->si_code > 0 && top &&
                        (fault > top ? fault - top : top - fault) < GUARD_REACH;
    struct walk walk = {dwfl_begin(&libdw_callbacks), symbols, stack};
    if (walk.session && dwfl_linux_proc_report(walk.session, thread) == 0 &&
        dwfl_report_end(walk.session, NULL, NULL) == 0 &&
        dwfl_linux_proc_attach(walk.session, thread, true) == 0) {
        dwfl_getthread_frames(walk.session, thread, visit, &walk);
        /* After a call through a bad pointer, only the word on top of the stack says who made it. */
        errno = 0;
        long word = stack->count ? 0 : ptrace(PTRACE_PEEKDATA, thread, top, NULL);
        if (word && !errno)
            push_address(&walk, (Dwarf_Addr)word - 1);
    }
    dwfl_end(walk.session);
}
