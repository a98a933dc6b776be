#include "cli/coverage/mapping.h"

#include <stdlib.h>
#include <string.h>

#include "common/files.h"
#include "common/memory.h"

enum { MAX_SOURCE_BYTES = 64 << 20 };

/* A region and a branch are lists of numbers, and both begin with a stretch. */
enum { REGION_COUNT = 4, REGION_LAYER, REGION_INNER_LAYER, REGION_KIND };
enum { BRANCH_TRUE = 4, BRANCH_FALSE, BRANCH_LAYER };
enum { KIND_CODE, KIND_MACRO_USE };

static uint64_t number_at(const json_t *list, size_t index)
{
    json_int_t number = json_integer_value(json_array_get(list, index));
    return number > 0 ? (uint64_t)number : 0;
}

static struct stretch stretch_of(const json_t *list)
{
    return (struct stretch){position_of(number_at(list, 0), number_at(list, 1)),
                            position_of(number_at(list, 2), number_at(list, 3))};
}

static int by_path(const void *a, const void *b)
{
    return strcmp(((const struct mapped_file *)a)->path, ((const struct mapped_file *)b)->path);
}

static void read_files(struct mapping *mapping, const json_t *files)
{
    mapping->files = must_alloc(json_array_size(files) + 1, sizeof *mapping->files);
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *path = json_string_value(json_object_get(json_array_get(files, i), "filename"));
        if (path)
            mapping->files[mapping->file_count++].path = must_format("%s", path);
    }
    qsort(mapping->files, mapping->file_count, sizeof *mapping->files, by_path);
}

static void read_layers(const struct mapping *mapping, const json_t *paths, struct mapped_function *function)
{
    static const struct mapped_file unlisted = {.path = ""};
    function->layer_count = json_array_size(paths);
    function->layers = must_alloc(function->layer_count + 1, sizeof *function->layers);
    for (size_t i = 0; i < function->layer_count; i++) {
        struct mapped_file key = {.path = (char *)json_string_value(json_array_get(paths, i))};
        const struct mapped_file *file =
            key.path ? bsearch(&key, mapping->files, mapping->file_count, sizeof key, by_path) : NULL;
        function->layers[i].file = file ? file : &unlisted;
    }
}

static void read_regions(const json_t *regions, struct mapped_function *function)
{
    function->regions = must_alloc(json_array_size(regions) + 1, sizeof *function->regions);
    for (size_t i = 0; i < json_array_size(regions); i++) {
        const json_t *region = json_array_get(regions, i);
        uint64_t layer = number_at(region, REGION_LAYER), inner = number_at(region, REGION_INNER_LAYER),
                 kind = number_at(region, REGION_KIND);
        if (layer >= function->layer_count || kind > KIND_MACRO_USE)
            continue;
        function->regions[function->region_count++] =
            (struct code_region){stretch_of(region), (uint32_t)layer, number_at(region, REGION_COUNT)};
        if (kind == KIND_MACRO_USE && layer < inner && inner < function->layer_count)
            function->layers[inner] =
                (struct layer){function->layers[inner].file, (uint32_t)layer, stretch_of(region)};
    }
}

static void read_branches(const json_t *branches, struct mapped_function *function)
{
    function->branches = must_alloc(json_array_size(branches) + 1, sizeof *function->branches);
    for (size_t i = 0; i < json_array_size(branches); i++) {
        const json_t *branch = json_array_get(branches, i);
        if (number_at(branch, BRANCH_LAYER) < function->layer_count)
            function->branches[function->branch_count++] =
                (struct code_branch){stretch_of(branch), (uint32_t)number_at(branch, BRANCH_LAYER),
                                     number_at(branch, BRANCH_TRUE), number_at(branch, BRANCH_FALSE)};
    }
}

static void free_function(struct mapped_function *function)
{
    free(function->layers);
    free(function->regions);
    free(function->branches);
}

/* Frees `instance`. One that was never used has no parts, and so may not match. */
static void merge_instance(struct mapped_function *function, struct mapped_function instance)
{
    if (instance.has_run && !function->has_run) {
        free_function(function);
        *function = instance;
        return;
    }
    if (instance.region_count == function->region_count && instance.branch_count == function->branch_count) {
        for (size_t i = 0; i < instance.region_count; i++)
            function->regions[i].count += instance.regions[i].count;
        for (size_t i = 0; i < instance.branch_count; i++) {
            function->branches[i].when_true += instance.branches[i].when_true;
            function->branches[i].when_false += instance.branches[i].when_false;
        }
    }
    free_function(&instance);
}

/* `places` gives the index of the function that begins at each. */
static void read_function(struct mapping *mapping, const json_t *record, json_t *places)
{
    const char *name = json_string_value(json_object_get(record, "name"));
    struct mapped_function function = {.has_run = json_integer_value(json_object_get(record, "count")) > 0};
    read_layers(mapping, json_object_get(record, "filenames"), &function);
    read_regions(json_object_get(record, "regions"), &function);
    read_branches(json_object_get(record, "branches"), &function);
    if (!name || strchr(name, '\n') || !function.region_count || function.regions->layer != 0) {
        free_function(&function);
        return;
    }
    const char *file_end = strpbrk(name, ":;"),
               *own_name = file_end ? file_end + 1 : name; /* "file.c:name" */
    function.is_static = file_end != NULL;
    /* Instances have mangled names. C's functions that one macro defines begin at the same place too. */
    char *place =
        must_format("%p %llu %s", (const void *)function.layers->file,
                    (unsigned long long)function.regions->stretch.start, *own_name == '_' ? "" : own_name);
    const json_t *earlier = json_object_get(places, place);
    if (earlier) {
        merge_instance(&mapping->functions[json_integer_value(earlier)], function);
    } else {
        json_object_set_new(places, place, json_integer((json_int_t)mapping->function_count));
        mapping->functions[mapping->function_count++] = function;
        words_add(&mapping->names, must_format("%s", own_name));
    }
    free(place);
}

struct mapping mapping_of(const json_t *exported)
{
    struct mapping mapping = {0};
    read_files(&mapping, json_object_get(exported, "files"));
    const json_t *records = json_object_get(exported, "functions");
    mapping.functions = must_alloc(json_array_size(records) + 1, sizeof *mapping.functions);
    json_t *places = json_object();
    for (size_t i = 0; i < json_array_size(records); i++)
        read_function(&mapping, json_array_get(records, i), places);
    json_decref(places);
    return mapping;
}

void mapping_free(struct mapping *mapping)
{
    for (size_t i = 0; i < mapping->file_count; i++) {
        free(mapping->files[i].path);
        source_free(&mapping->files[i].source);
    }
    for (size_t i = 0; i < mapping->function_count; i++)
        free_function(&mapping->functions[i]);
    free(mapping->files);
    free(mapping->functions);
    words_free(&mapping->names);
}

size_t mapping_read_sources(struct mapping *mapping, const char *moved)
{
    size_t missing = 0, from_size = moved ? strcspn(moved, ",") : 0;
    for (struct mapped_file *file = mapping->files; file < mapping->files + mapping->file_count; file++) {
        bool is_moved = moved && moved[from_size] && strncmp(file->path, moved, from_size) == 0;
        char *path = is_moved ? must_format("%s/%s", moved + from_size + 1, file->path + from_size)
                              : must_format("%s", file->path);
        uint8_t *text;
        size_t size;
        if (file_read(path, MAX_SOURCE_BYTES, &text, &size, &(struct err){0})) {
            file->source = source_of((struct bytes){text, size});
            free(text);
        }
        missing += !file->source.text;
        free(path);
    }
    return missing;
}

bool mapping_lift(const struct mapped_function *function, uint32_t from, uint32_t to, struct stretch *stretch)
{
    for (; from > to; from = function->layers[from].outer)
        *stretch = function->layers[from].use;
    return from == to;
}
