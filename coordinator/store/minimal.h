/* minimal: a few inputs that reach every edge of the corpus, chosen from the stored edges. A reader can do
 * it. */
#pragma once

#include "coordinator/store/store.h"

struct minimal_corpus {
    uint64_t *inputs; /* in order of arrival; the caller frees them */
    size_t count;
    size_t unanalyzed;      /* of those, the ones kept because their edges on this build are not known */
    size_t edges, left_out; /* edges that are kept, and those that only crashing or damaged inputs reach */
};

/* It holds no input that is known to crash or hang any build. Check the store afterwards. */
struct minimal_corpus minimal_corpus_choose(struct store *store);
