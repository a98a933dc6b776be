#include "worker/mutator/libfuzzer/host.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include "common/watch/names.h"
#include "worker/mutator/libfuzzer/symbol_table.h"
#include "worker/mutator/load.h"

#define OWN_EXECUTABLE "/proc/self/exe"

__attribute__((weak, visibility("default"))) engine_mutator LLVMFuzzerMutate;

static uintptr_t find_function(const void *caller, const char *name)
{
    Dl_info info;
    struct link_map *object;
    if (!dladdr1(caller, &info, (void **)&object, RTLD_DL_LINKMAP))
        return 0;
    int fd = open(*object->l_name ? object->l_name : OWN_EXECUTABLE, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    size_t size = (size_t)lseek(fd, 0, SEEK_END);
    void *image = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (image == MAP_FAILED)
        return 0;
    uint64_t address = symbol_table_find((struct bytes){image, size}, name);
    munmap(image, size);
    return address ? object->l_addr + address : 0;
}

engine_mutator *host_find_mutator(const void *caller)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return LLVMFuzzerMutate ? LLVMFuzzerMutate : (engine_mutator *)find_function(caller, "LLVMFuzzerMutate");
}

enum engine host_engine(const void *caller)
{
    return find_function(caller, "libafl_targets_libfuzzer_custom_mutator") ? ENGINE_LIBAFL
                                                                            : ENGINE_LIBFUZZER;
}

/* The words of our command line, and then NULL. The caller frees it, which frees them. NULL without memory.
 */
static char **read_arguments(void)
{
    enum { MAX_BYTES = 128 << 10, MAX_WORDS = 4096 };
    char **words = calloc(1, MAX_WORDS * sizeof *words + MAX_BYTES + 1);
    if (!words)
        return NULL;
    char *text = (char *)(words + MAX_WORDS);
    size_t size = load_path("/proc/self/cmdline", (uint8_t *)text, MAX_BYTES).size;
    for (size_t at = 0, count = 0; at < size && count + 1 < MAX_WORDS; at += strlen(text + at) + 1)
        words[count++] = text + at;
    return words;
}

/* Cuts "OUT/NAME/corpus" down to "OUT/NAME/". */
static bool is_corpus_of_instance(char *word)
{
    size_t end = strlen(word), size = strlen("/" CORPUS_FOLDER_NAME);
    while (end && word[end - 1] == '/')
        end--;
    if (*word == '-' || end <= size || strncmp(word + end - size, "/" CORPUS_FOLDER_NAME, size) != 0)
        return false;
    word[end - size] = '\0';
    return true;
}

bool host_discover(struct instance *instance)
{
    static const char dictionary_flag[] = "-dict=";
    *instance = (struct instance){.min_size = 1, .max_size = MAX_INPUT_BYTES};
    const char *folder = getenv(FUZZER_FOLDER_VARIABLE);
    char **words = read_arguments();
    for (char **word = words; word && *word; word++) {
        if (strncmp(*word, dictionary_flag, strlen(dictionary_flag)) == 0) {
            snprintf(instance->dictionaries[0], PATH_MAX, "%s", *word + strlen(dictionary_flag));
            instance->dictionary_count = 1;
        } else if (!folder && is_corpus_of_instance(*word)) {
            folder = *word;
        }
    }
    bool is_named = folder && instance_name_folders(instance, folder);
    free(words);
    return is_named;
}

/* False if LD_PRELOAD does not list us, when starting again would go on for ever. */
static bool leave_preloads(void)
{
    static const char anchor = 0;
    Dl_info own;
    char *list = getenv("LD_PRELOAD");
    char *at = list && dladdr(&anchor, &own) && *own.dli_fname ? strstr(list, own.dli_fname) : NULL;
    if (at)
        memset(at, ' ', strlen(own.dli_fname));
    return at != NULL;
}

void host_start_again_without_us(void)
{
    char **words = read_arguments();
    struct itimerval alarm;
    /* libFuzzer's alarm would outlive the program that handles it. */
    if (words && leave_preloads() && setitimer(ITIMER_REAL, &(struct itimerval){0}, &alarm) == 0) {
        execv(OWN_EXECUTABLE, words);
        setitimer(ITIMER_REAL, &alarm, NULL);
    }
    free(words);
}
