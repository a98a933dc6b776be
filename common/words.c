#include "common/words.h"

#include <stdlib.h>
#include <wordexp.h>

#include "common/memory.h"
#include "common/text.h"

void words_add(struct words *words, char *word)
{
    words->items = must_reserve(words->items, &words->capacity, words->count + 2, sizeof *words->items);
    words->items[words->count++] = word;
    words->items[words->count] = NULL;
}

void words_add_copies(struct words *words, char *const *items, size_t count)
{
    for (size_t i = 0; i < count && items[i]; i++)
        words_add(words, must_format("%s", items[i]));
}

bool words_add_split(struct words *words, const char *text)
{
    wordexp_t split;
    if (wordexp(text, &split, WRDE_NOCMD) != 0)
        return false;
    words_add_copies(words, split.we_wordv, split.we_wordc);
    wordfree(&split);
    return true;
}

struct words words_copy(const struct words *words)
{
    struct words copy = {0};
    words_add_copies(&copy, words->items, words->count);
    return copy;
}

void words_free(struct words *words)
{
    for (size_t i = 0; i < words->count; i++)
        free(words->items[i]);
    free(words->items);
    *words = (struct words){0};
}

char *words_for_shell(char *const *items)
{
    char *line = must_format("%s", "");
    for (char *const *item = items; *item; item++) {
        char *word = text_shell_word(*item),
             *longer = must_format("%s%s%s", line, item == items ? "" : " ", word);
        free(word);
        free(line);
        line = longer;
    }
    return line;
}
