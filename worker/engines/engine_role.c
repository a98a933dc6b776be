#include "worker/engines/engine_role.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/memory.h"
#include "common/target/variables.h"
#include "common/watch/names.h"
#include "worker/fuzzers/recipe.h"
#include "worker/local/layout.h"
#include "worker/supervisor/child.h"

#define FOLDER_PLACEHOLDER "@@"
#define MAX_LENGTH_FLAG "-max_len="

enum { DEFAULT_TIMEOUT_S = 10 }; /* libFuzzer's own is 20 minutes */

void engine_roles_add(struct engine_roles *roles, struct engine_role role)
{
    roles->items = must_reserve(roles->items, &roles->capacity, roles->count + 1, sizeof role);
    roles->items[roles->count++] = role;
    roles->fuzzers += role.count;
}

void engine_roles_free(struct engine_roles *roles)
{
    for (struct engine_role *role = roles->items; role < roles->items + roles->count; role++) {
        free(role->name);
        free(role->program);
        words_free(&role->arguments);
        words_free(&role->variables);
    }
    free(roles->items);
}

/* The user's come later, and so win. */
static void add_libfuzzers_flags(struct words *words, const struct recipe *recipe, const char *folder)
{
    const struct target_description *target = recipe->target;
    uint64_t timeout_s = target->timeout_ms ? (target->timeout_ms + 999) / 1000 : DEFAULT_TIMEOUT_S;
    words_add(words, must_format("-artifact_prefix=%s/" ARTIFACTS_FOLDER_NAME "/", folder));
    words_add(words, must_format("-timeout=%" PRIu64, timeout_s));
    words_add(words,
              must_format("-len_control=100")); /* its default, which a custom mutator would turn off */
    /* It would rewrite its inputs several times as often as it finds one, and each version needs an analysis.
     */
    words_add(words, must_format("-reduce_inputs=0"));
    if (target->max_length < MAX_INPUT_BYTES)
        words_add(words, must_format(MAX_LENGTH_FLAG "%" PRIu64, target->max_length));
    /* It takes one, and no folder of tokens. */
    for (size_t i = 0; i < recipe->settings->dictionaries.count; i++) {
        struct stat file;
        if (stat(recipe->settings->dictionaries.items[i], &file) == 0 && S_ISREG(file.st_mode)) {
            words_add(words, must_format("-dict=%s", recipe->settings->dictionaries.items[i]));
            break;
        }
    }
}

struct words engine_arguments(const struct engine_role *role, const struct recipe *recipe, const char *folder)
{
    bool names_its_folders = false;
    for (size_t i = 0; i < role->arguments.count; i++)
        names_its_folders |= strstr(role->arguments.items[i], FOLDER_PLACEHOLDER) != NULL;
    struct words words = {0};
    words_add(&words, must_format("%s", role->program));
    if (!names_its_folders) {
        add_libfuzzers_flags(&words, recipe, folder);
        words_add(&words, must_format("%s/" CORPUS_FOLDER_NAME, folder));
    }
    for (size_t i = 0; i < role->arguments.count; i++) {
        const char *word = role->arguments.items[i], *at = strstr(word, FOLDER_PLACEHOLDER);
        words_add(&words, at ? must_format("%.*s%s%s", (int)(at - word), word, folder,
                                           at + strlen(FOLDER_PLACEHOLDER))
                             : must_format("%s", word));
    }
    return words;
}

struct words engine_environment(const struct engine_role *role, const struct recipe *recipe,
                                const char *folder)
{
    struct words environment = child_environment();
    variables_put_all(&environment, &recipe->target->target_env);
    variables_put_all(&environment, &role->variables);
    const char *others = variables_get(&environment, "LD_PRELOAD");
    variables_put(&environment, must_format("LD_PRELOAD=%s%s%s", others ? others : "", others ? ":" : "",
                                            recipe->front.path));
    child_set_variable(&environment, FUZZER_FOLDER_VARIABLE, folder);
    return environment;
}

size_t engine_max_length(const struct words *arguments)
{
    size_t length = 0;
    for (size_t i = 0; i < arguments->count; i++)
        if (strncmp(arguments->items[i], MAX_LENGTH_FLAG, strlen(MAX_LENGTH_FLAG)) == 0)
            length = strtoul(arguments->items[i] + strlen(MAX_LENGTH_FLAG), NULL, 10);
    return length;
}
