#include "coordinator/server/suspicion.h"

enum { SUSPECT = 1, HINT = 1, PROOF = 4, PROOFS_NEEDED = 3 };

uint64_t suspicion_after(uint64_t suspicion, enum loss loss, bool ran_alone)
{
    static const uint64_t weights[] = {
        [LOSS_VANISHED] = HINT, [LOSS_RETURNED] = PROOF - HINT, [LOSS_FAILED] = PROOF};
    if (loss == LOSS_BLAMELESS)
        return suspicion;
    return (suspicion ? suspicion : SUSPECT) + (ran_alone ? weights[loss] : 0);
}

bool suspicion_runs_alone(uint64_t suspicion)
{
    return suspicion >= SUSPECT;
}

bool suspicion_sets_aside(uint64_t suspicion)
{
    return suspicion >= SUSPECT + PROOFS_NEEDED * PROOF;
}
