#include "worker/core/fetcher.h"

bool fetcher_step(struct fetcher *fetcher, uint64_t now_ms, uint64_t interval_ms, uint64_t *due_ms)
{
    if (fetcher->phase == FETCHER_DONE)
        *fetcher = (struct fetcher){.phase = FETCHER_IDLE, .due_ms = now_ms + interval_ms};
    if (fetcher->phase == FETCHER_ASKED)
        return false;
    if (now_ms >= fetcher->due_ms) {
        fetcher->phase = FETCHER_ASKED;
        return true;
    }
    if (fetcher->due_ms < *due_ms)
        *due_ms = fetcher->due_ms;
    return false;
}

bool fetcher_end_page(struct fetcher *fetcher, bool has_more)
{
    bool is_whole = !fetcher->is_spoilt;
    *fetcher = (struct fetcher){.phase = is_whole && has_more ? FETCHER_IDLE : FETCHER_DONE};
    return is_whole;
}
