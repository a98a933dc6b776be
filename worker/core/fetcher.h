/* fetcher: when to ask the coordinator for the next page of one kind. A pure state machine. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* All zeros is a fetcher that is due at once. */
struct fetcher {
    enum { FETCHER_IDLE, FETCHER_ASKED, FETCHER_DONE } phase;
    uint64_t due_ms;
    bool is_spoilt; /* an input of the page that is arriving could not be stored */
};

/* True when a fetch is to be sent now. Lowers *due_ms to when it should be stepped again. */
bool fetcher_step(struct fetcher *fetcher, uint64_t now_ms, uint64_t interval_ms, uint64_t *due_ms);
/* The page has ended. False if it must be fetched again: the cursor then stays where it was. */
bool fetcher_end_page(struct fetcher *fetcher, bool has_more);
