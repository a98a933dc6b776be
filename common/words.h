/* words: an argument list or an environment being put together. All zeros is an empty one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct words {
    char **items; /* ends with NULL once there is one */
    size_t count, capacity;
};

/* Takes over `word`, which came from malloc(). */
void words_add(struct words *words, char *word);
/* Adds copies of `count` items, or of those before a NULL. */
void words_add_copies(struct words *words, char *const *items, size_t count);
/* Adds the words of `text`, which is quoted as for a shell. False if it is malformed, or would run a command.
 */
bool words_add_split(struct words *words, const char *text);
struct words words_copy(const struct words *words);
void words_free(struct words *words);
/* A command line for a POSIX shell, from a list that ends with NULL. The caller frees it. */
char *words_for_shell(char *const *items);
