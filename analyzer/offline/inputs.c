#include "analyzer/offline/inputs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/files.h"
#include "common/memory.h"
#include "common/watch/names.h"

enum { MAX_DEPTH = 8 }; /* links can make a circle */

/* One file of the folder being added. */
struct entry {
    char *path;
    struct entry_name name;
    struct entry *parent, *waiting_child;
    size_t index; /* in the list; NO_PARENT until then */
    bool reached;
};

static void append(struct input_list *list, struct input_file file)
{
    list->files = must_reserve(list->files, &list->capacity, list->count + 1, sizeof *list->files);
    list->files[list->count++] = file;
}

static char *join(const char *folder, const char *name)
{
    return must_format("%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name);
}

static mode_t type_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_mode & S_IFMT : 0;
}

static int by_id(const void *a, const void *b)
{
    int32_t left = (*(struct entry *const *)a)->name.id, right = (*(struct entry *const *)b)->name.id;
    return (left > right) - (left < right);
}

static void link_parents(struct entry *entries, size_t count)
{
    struct entry **sorted = must_alloc(count + 1, sizeof(struct entry *));
    for (size_t i = 0; i < count; i++)
        sorted[i] = &entries[i];
    qsort(sorted, count, sizeof(struct entry *), by_id);
    for (size_t i = 0; i < count; i++) {
        struct entry wanted = {.name.id = entries[i].name.parent}, *key = &wanted;
        struct entry **found = bsearch(&key, sorted, count, sizeof(struct entry *), by_id);
        entries[i].parent = found && wanted.name.id != NO_ENTRY ? *found : NULL;
    }
    free(sorted);
}

/* Climbs to the first ancestor that is not yet listed, and lists the line from there down. */
static void append_line(struct input_list *list, struct entry *entry)
{
    if (entry->reached)
        return;
    entry->reached = true;
    for (; entry->parent && !entry->parent->reached; entry = entry->parent) {
        entry->parent->reached = true;
        entry->parent->waiting_child = entry;
    }
    for (; entry; entry = entry->waiting_child) {
        append(list,
               (struct input_file){entry->path, entry->parent ? entry->parent->index : NO_PARENT, false});
        entry->index = list->count - 1;
    }
}

static void add_files(struct input_list *list, const char *folder, const struct name_list *names)
{
    struct entry *entries = must_alloc(names->count + 1, sizeof *entries);
    size_t count = 0;
    for (size_t i = 0; i < names->count; i++) {
        char *path = join(folder, names->names[i]);
        if (type_of(path) == S_IFREG)
            entries[count++] =
                (struct entry){.path = path, .name = name_parse_entry(names->names[i]), .index = NO_PARENT};
        else
            free(path);
    }
    link_parents(entries, count);
    for (size_t i = 0; i < count; i++)
        append_line(list, &entries[i]);
    free(entries);
}

static bool is_instance(const char *folder)
{
    char *queue = join(folder, "queue"), *hangs = join(folder, "hangs");
    bool found = type_of(queue) == S_IFDIR && type_of(hangs) == S_IFDIR;
    free(queue);
    free(hangs);
    return found;
}

static bool add_folder(struct input_list *list, const char *folder, unsigned depth, struct err *err)
{
    struct name_list names;
    if (!folder_list(folder, &names, err))
        return false;
    bool only_queue = is_instance(folder), ok = true;
    if (!only_queue)
        add_files(list, folder, &names);
    for (size_t i = 0; ok && depth < MAX_DEPTH && i < names.count; i++) {
        char *path = join(folder, names.names[i]);
        if ((!only_queue || !strcmp(names.names[i], "queue")) && type_of(path) == S_IFDIR)
            ok = add_folder(list, path, depth + 1, err);
        free(path);
    }
    name_list_free(&names);
    return ok;
}

bool inputs_add(struct input_list *list, const char *path, struct err *err)
{
    mode_t type = type_of(path);
    if (!type) {
        err_errno(err, errno, "cannot find %s", path);
        return err_fix(err, "name a file that the target accepts, or a folder of such files");
    }
    if (type == S_IFDIR)
        return add_folder(list, path, 0, err);
    append(list, (struct input_file){must_format("%s", path), NO_PARENT, true});
    return true;
}

void inputs_free(struct input_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->files[i].path);
    free(list->files);
    *list = (struct input_list){0};
}

bool input_read(const char *path, uint8_t **data, size_t *size, struct err *err)
{
    if (file_read(path, MAX_INPUT_BYTES, data, size, err))
        return true;
    if (err->code != EFBIG)
        return err_fix(err, "make it a file that this user can read");
    err_set(err, "%s is larger than 1 MiB, the most that AFL++ takes", path);
    return err_fix(err, "use a smaller input");
}
