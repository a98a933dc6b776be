#include "common/afl_flags.h"

#include <ctype.h>
#include <string.h>

static const char FLAGS_WITH_VALUE[] = "abBceEfFgGiIKlLmMopPsStTVwx"; /* in any version */

static bool holds_flags(const char *word)
{
    return word && word[0] == '-' && word[1] && strcmp(word, "--") != 0;
}

/* -L has a number in 4.04c and 4.21c, and needs none in 5.02c. */
static bool is_value(char letter, const char *word)
{
    return word && (letter != 'L' || isdigit((unsigned char)word[word[0] == '-']));
}

bool afl_flags_next(struct afl_flags *flags)
{
    if (!flags->letters || !*flags->letters) {
        if (!flags->words || !holds_flags(*flags->words))
            return false;
        flags->letters = *flags->words++ + 1;
    }
    flags->letter = *flags->letters++;
    flags->value = "";
    flags->has_value = false;
    if (!strchr(FLAGS_WITH_VALUE, flags->letter))
        return true;
    flags->has_value = *flags->letters || is_value(flags->letter, *flags->words);
    if (flags->has_value)
        flags->value = *flags->letters ? flags->letters : *flags->words++;
    flags->letters = NULL;
    return true;
}

const char *afl_flag_value(char *const *words, char letter)
{
    const char *value = NULL;
    for (struct afl_flags flags = {.words = words}; afl_flags_next(&flags);)
        if (flags.letter == letter)
            value = flags.value;
    return value;
}

const char *afl_cmplog_build(char *const *words)
{
    const char *name = afl_flag_value(words, 'c');
    return name && strcmp(name, "-") != 0 ? name : NULL;
}
