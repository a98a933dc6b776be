#include "worker/mutator/afl/settings.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/afl_flags.h"
#include "worker/mutator/load.h"

static void set_size(size_t *size, const char *text)
{
    unsigned long value = text ? strtoul(text, NULL, 10) : 0;
    if (value > 0 && value <= MAX_INPUT_BYTES)
        *size = value;
}

static void take_flag(struct instance *instance, char flag, const char *value)
{
    if (flag == 'g')
        set_size(&instance->min_size, value);
    else if (flag == 'G')
        set_size(&instance->max_size, value);
    else if (flag == 's')
        instance->fixed_seed = true;
    else if (flag == 'x' && instance->dictionary_count < MAX_DICTIONARIES)
        snprintf(instance->dictionaries[instance->dictionary_count++], PATH_MAX, "%s", value);
}

static const char *take_word(struct bytes *rest)
{
    const uint8_t *end = rest->size ? memchr(rest->data, '\0', rest->size) : NULL;
    if (!end)
        return NULL;
    const char *word = (const char *)rest->data;
    *rest = (struct bytes){end + 1, rest->size - strlen(word) - 1};
    return word;
}

void instance_read_flags(struct instance *instance, struct bytes command_line)
{
    char **words = calloc(command_line.size + 1, sizeof *words);
    size_t count = 0;
    /* Before the first flag come afl-fuzz's name, and perhaps the dynamic loader and its long options. */
    for (const char *word; words && (word = take_word(&command_line));)
        if (count > 0 || (word[0] == '-' && (word[1] != '-' || !word[2])))
            words[count++] = (char *)word;
    for (struct afl_flags flags = {.words = words}; afl_flags_next(&flags);)
        if (flags.has_value)
            take_flag(instance, flags.letter, flags.value);
    free(words);
}

static void read_own_flags(struct instance *instance)
{
    uint8_t *buffer = malloc(MAX_INPUT_BYTES);
    if (buffer)
        instance_read_flags(instance, load_path("/proc/self/cmdline", buffer, MAX_INPUT_BYTES));
    free(buffer);
}

static bool file_contains(const char *path, const char *text)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    struct stat status;
    size_t size = fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    void *content = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (content == MAP_FAILED)
        return false;
    bool found = memmem(content, size, text, strlen(text)) != NULL;
    munmap(content, size);
    return found;
}

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value;
}

/* An afl-fuzz that has FrameShift has the name of its switch. It may have been started through the dynamic
 * loader, in which case /proc/self/exe is the loader and argv[0] is the program. */
static bool has_builtin_frameshift_on(void)
{
    static const char SWITCH[] = "AFL_FRAMESHIFT_DISABLE";
    if (is_set(SWITCH) || is_set("AFL_CUSTOM_MUTATOR_ONLY"))
        return false;
    return file_contains("/proc/self/exe", SWITCH) || file_contains(program_invocation_name, SWITCH);
}

bool instance_discover(struct instance *instance)
{
    *instance = (struct instance){.min_size = 1, .max_size = MAX_INPUT_BYTES};
    const char *folder = getenv("__AFL_OUT_DIR");
    if (!folder)
        folder = getenv("AFL_CUSTOM_INFO_OUT");
    if (!folder || !instance_name_folders(instance, folder))
        return false;
    set_size(&instance->min_size, getenv("AFL_INPUT_LEN_MIN"));
    set_size(&instance->max_size, getenv("AFL_INPUT_LEN_MAX"));
    read_own_flags(instance); /* which win, as they do in afl-fuzz */
    instance->builtin_frameshift = has_builtin_frameshift_on();
    instance->is_isolated = is_set("AFL_NO_SYNC");
    return true;
}

/* Our own is one. The variable that lists them cannot be asked, as afl-fuzz cuts it apart in place. */
static unsigned count_libraries_with(const char *hook)
{
    unsigned count = 0;
    for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next) {
        void *library = *object->l_name ? dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        if (!library)
            continue;
        count += dlsym(library, hook) != NULL;
        dlclose(library);
    }
    return count;
}

bool instance_wants_only_users_mutants(void)
{
    return is_set("AFL_CUSTOM_MUTATOR_ONLY") &&
           (is_set("AFL_PYTHON_MODULE") || count_libraries_with("afl_custom_fuzz") > 1);
}

bool instance_has_users_mutator(void)
{
    return is_set("AFL_PYTHON_MODULE") || count_libraries_with("afl_custom_init") > 1;
}
