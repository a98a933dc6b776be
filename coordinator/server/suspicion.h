/* suspicion: what a lost job says about its input. Only a job that ran alone can count against it, and a
 * vanished analyzer counts for little, since hosts are preempted whatever they run. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum loss {
    LOSS_BLAMELESS, /* the analyzer left, or the coordinator ended the session */
    LOSS_VANISHED,  /* the analyzer is gone, and nobody knows why */
    LOSS_RETURNED,  /* follows LOSS_VANISHED: its process died, but not its host */
    LOSS_FAILED,    /* the analyzer says that the job failed, or it made no progress for a whole lease */
};

uint64_t suspicion_after(uint64_t suspicion, enum loss loss, bool ran_alone);
bool suspicion_runs_alone(uint64_t suspicion);
bool suspicion_sets_aside(uint64_t suspicion);
