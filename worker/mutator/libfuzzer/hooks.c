#include "worker/mutator/libfuzzer/hooks.h"

#include <dlfcn.h>
#include <sodium.h>
#include <stdio.h>

#include "worker/mutator/libfuzzer/front.h"
#include "worker/mutator/libfuzzer/host.h"

enum { CROSSINGS_TO_BE_SURE = 100 }; /* in a row, which show that the engine calls another's mutator */

typedef size_t custom_mutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

const char shiftwork_libfuzzer_front[] = SHIFTWORK_VERSION;

static bool is_started;
static custom_mutator *harness_mutator; /* in a library that was loaded after us */
static engine_mutator *mutate;
static struct front *front; /* NULL: the engine's mutations are all that runs */

static void stay_idle(const char *reason)
{
    fprintf(stderr, "shiftwork: the mutator is off, and fuzzing goes on without it: %s\n", reason);
}

static void stand_back(const void *caller)
{
    struct instance instance;
    stay_idle("the harness has a custom mutator of its own");
    if (host_discover(&instance))
        reporter_tell_engine(&instance,
                             &(struct engine_note){.engine = host_engine(caller), .stands_back = 1});
}

static void start(const void *caller, unsigned seed)
{
    is_started = true;
    if (!dlsym(RTLD_NEXT, "shiftwork_libfuzzer_front"))
        *(void **)&harness_mutator = dlsym(RTLD_NEXT, "LLVMFuzzerCustomMutator");
    struct instance instance;
    if (harness_mutator) {
        stand_back(caller);
    } else if (!(mutate = host_find_mutator(caller))) {
        stay_idle("the program is stripped of LLVMFuzzerMutate, which makes the engine's own mutations\n"
                  "  fix: link it with -Wl,-u,LLVMFuzzerMutate and leave its symbols in, or link it with "
                  "libshiftwork-libfuzzer.a");
        host_start_again_without_us();
    } else if (!host_discover(&instance)) {
        stay_idle("its corpus is not OUT/NAME/corpus, and " FUZZER_FOLDER_VARIABLE " does not name OUT/NAME");
    } else if (sodium_init() < 0 || !(front = front_create(&instance, host_engine(caller), mutate, seed))) {
        stay_idle("out of memory");
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    if (!is_started)
        start(__builtin_return_address(0), seed);
    if (harness_mutator)
        return harness_mutator(data, size, max_size, seed);
    if (front)
        return front_mutate(front, data, size, max_size);
    return mutate ? mutate(data, size, max_size) : size;
}

/* After 0, libFuzzer draws again. Its own crossover is among the mutations that we have it make. */
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *partner,
                                 size_t partner_size, uint8_t *out, size_t max_size, unsigned seed)
{
    (void)seed;
    static unsigned crossings;
    if (!is_started && crossings < CROSSINGS_TO_BE_SURE && ++crossings == CROSSINGS_TO_BE_SURE)
        stand_back(__builtin_return_address(0));
    if (!front)
        return 0;
    return front_cross(front, (struct bytes){data, size}, (struct bytes){partner, partner_size}, out,
                       max_size);
}

/* Without it, libFuzzer's limits on time and runs would end the fuzzer with its last second uncounted. */
__attribute__((destructor)) static void report_at_exit(void)
{
    if (front)
        front_report(front);
}
