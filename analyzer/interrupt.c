#include "analyzer/interrupt.h"

#include <signal.h>

#include "proto/bytes.h"

static atomic_bool interrupted;

static void note_signal(int number)
{
    (void)number;
    interrupted = true;
}

const atomic_bool *interrupt_catch(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESETHAND | SA_RESTART}, before;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        sigaction(numbers[i], &action, &before);
        if (numbers[i] == SIGHUP && before.sa_handler == SIG_IGN)
            signal(SIGHUP, SIG_IGN); /* under nohup */
    }
    return &interrupted;
}
