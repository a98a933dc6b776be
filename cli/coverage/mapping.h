/* mapping: the functions of a coverage build, with how often each part of them ran, and their sources. */
#pragma once

#include <jansson.h>

#include "cli/coverage/source.h"
#include "common/words.h"

struct mapped_file {
    char *path;
    struct source source;
};

/* A function's own text is its layer 0, and each use of a macro in it is another layer. */
struct layer {
    const struct mapped_file *file;
    uint32_t outer;     /* a lower layer, for all but the first */
    struct stretch use; /* in that layer */
};

struct code_region {
    struct stretch stretch;
    uint32_t layer;
    uint64_t count;
};

struct code_branch {
    struct stretch stretch; /* of the condition, or of a case's label */
    uint32_t layer;
    uint64_t when_true, when_false;
};

/* The instances of a template are one function. */
struct mapped_function {
    bool is_static, has_run;
    struct layer *layers;
    struct code_region *regions; /* the first is the whole body */
    struct code_branch *branches;
    size_t layer_count, region_count, branch_count;
};

struct mapping {
    struct mapped_file *files; /* by path */
    struct mapped_function *functions;
    size_t file_count, function_count;
    struct words names; /* by function; as the linker knows them, until they are replaced */
};

/* From what llvm_export() gives. Whatever is malformed is left out. It has no sources yet. */
struct mapping mapping_of(const json_t *exported);
void mapping_free(struct mapping *mapping);
/* `moved` is "FROM,TO", or NULL. Returns how many could not be read. */
size_t mapping_read_sources(struct mapping *mapping, const char *moved);

/* Makes `*stretch`, which is in layer `from`, the use of a macro that holds it in layer `to`. False if none
 * does. */
bool mapping_lift(const struct mapped_function *function, uint32_t from, uint32_t to,
                  struct stretch *stretch);
