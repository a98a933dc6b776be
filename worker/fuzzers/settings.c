#include "worker/fuzzers/settings.h"

#include <wordexp.h>

#include "common/memory.h"

#define MEMBER(name) offsetof(struct fuzzer_settings, name)

const struct option_spec fuzzer_options[] = {
    {.name = "seeds",
     .letter = 'i',
     .type = OPTION_TEXT,
     .offset = MEMBER(seeds),
     .argument = "DIR",
     .help = "folder of inputs to start from; not read again by a fuzzer that resumes"},
    {.name = "fuzzers",
     .type = OPTION_NUMBER,
     .offset = MEMBER(count),
     .argument = "N",
     .min = 1,
     .max = MAX_FUZZERS,
     .help = "how many afl-fuzz to run; by default one for each core that is free for it"},
    {.name = "time",
     .type = OPTION_NUMBER,
     .offset = MEMBER(time_s),
     .argument = "SECONDS",
     .min = 1,
     .max = UINT32_MAX,
     .help = "stop after this long"},
    {.name = "dictionary",
     .letter = 'x',
     .type = OPTION_LIST,
     .offset = MEMBER(dictionaries),
     .argument = "FILE",
     .help = "tokens for afl-fuzz and the mutator"},
    {.name = "afl-fuzz",
     .type = OPTION_TEXT,
     .offset = MEMBER(afl_fuzz),
     .argument = "PATH",
     .fallback = "afl-fuzz",
     .help = "the afl-fuzz to run"},
    {.name = "afl-args",
     .type = OPTION_TEXT,
     .offset = MEMBER(afl_args),
     .argument = "'ARGS'",
     .help = "more arguments for each afl-fuzz, quoted as for a shell"},
    {.name = "mutator",
     .type = OPTION_TEXT,
     .offset = MEMBER(mutator),
     .argument = "FILE",
     .help = "libshiftwork-mutator.so, if it is not where it was built or installed"},
    {0},
};

size_t fuzzer_flag_words(const struct words *words, size_t index, char letter)
{
    const char *word = words->items[index];
    if (word[0] != '-' || word[1] != letter)
        return 0;
    return word[2] == '\0' && index + 1 < words->count ? 2 : 1;
}

const char *fuzzer_flag_value(const struct words *words, char letter)
{
    const char *value = NULL;
    for (size_t i = 0; i < words->count; i++) {
        size_t size = fuzzer_flag_words(words, i, letter);
        if (size > 0)
            value = size == 2 ? words->items[i + 1] : words->items[i] + 2;
    }
    return value;
}

bool fuzzer_split_arguments(const char *afl_args, struct words *words, struct err *err)
{
    static const struct {
        char letter;
        const char *fix;
    } ours[] = {
        {'i', "give -i to shiftwork itself"},
        {'o', "give -o to shiftwork itself"},
        {'M', "leave it out: shiftwork names the fuzzers, and makes one the main"},
        {'S', "leave it out: shiftwork names the fuzzers, and makes one the main"},
    };
    wordexp_t split;
    if (wordexp(afl_args ? afl_args : "", &split, WRDE_NOCMD) != 0) {
        err_record(err, 0, "--afl-args cannot be split into words: %s", afl_args);
        return err_fix(err, "close every quote, and put quotes round any of | & ; < > ( ) { } ` $");
    }
    for (size_t i = 0; i < split.we_wordc; i++)
        words_add(words, must_format("%s", split.we_wordv[i]));
    wordfree(&split);
    for (size_t i = 0; i < COUNT_OF(ours); i++) {
        if (fuzzer_flag_value(words, ours[i].letter)) {
            err_record(err, 0, "--afl-args cannot hold -%c", ours[i].letter);
            return err_fix(err, "%s", ours[i].fix);
        }
    }
    return true;
}
