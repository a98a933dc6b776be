/* corpus: the queue inputs, each content once. An input's id is its place in the order of arrival; 0 is none.
 */
#pragma once

#include "coordinator/store/store.h"

/* Where an input or a crash was first seen. */
struct provenance {
    const char *host, *instance, *name;
    uint64_t unix_ms;
};

/* The "host" of inputs that a user brought in, and the name of those that an analyzer came upon. */
#define HOST_OF_ADDED "add"
#define HOST_OF_IMPORTED "import"
#define ANALYZER_FIND_NAME "op:analyzer"

bool provenance_is_given(const struct provenance *provenance);

struct lineage {
    uint64_t parent, untrimmed;
};

uint64_t corpus_find(struct store *store, const struct digest *digest);
/* For content that corpus_find() does not know. */
uint64_t corpus_add(struct store *store, const struct digest *digest, struct bytes content,
                    struct lineage lineage, const struct provenance *provenance);

struct input_row {
    struct digest digest;
    size_t size;
    struct lineage lineage;
    uint64_t added_ms;
};

/* All zeros if there is no such input. */
struct input_row corpus_get(struct store *store, uint64_t input);
/* With no data if it is damaged: see damage.h. */
struct bytes corpus_content(struct store *store, uint64_t input);

/* An input as people are shown it. */
struct listed_input {
    uint64_t id, parent;
    struct digest digest;
    size_t size;
    struct provenance provenance;
};

/* False if there is no such input. */
bool corpus_describe(struct store *store, uint64_t input, struct listed_input *listed);
/* Whether it has no known parent, and no fuzzer is known to have made it. */
bool corpus_is_seed(struct store *store, uint64_t input);
/* Walks from the input below `before` to the oldest, until `visit` returns false. */
void corpus_visit(struct store *store, uint64_t before, bool only_with_relations,
                  bool (*visit)(void *context, const struct listed_input *input), void *context);
