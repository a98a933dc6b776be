#include "cli/run/harness_options.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/option_value.h"
#include "common/target/variables.h"

enum { LONGEST_TIMEOUT_S = 86400 };

static const struct {
    const char *section, *variable;
} sanitizers[] = {
    {"asan", "ASAN_OPTIONS"}, {"ubsan", "UBSAN_OPTIONS"}, {"msan", "MSAN_OPTIONS"}, {"lsan", "LSAN_OPTIONS"}};

/* ini_file has put dashes for the underscores. The caller frees it. */
static char *key_as_written(const struct ini_entry *entry)
{
    char *key = must_format("%s", entry->key);
    for (char *dash = key; (dash = strchr(dash, '-'));)
        *dash = '_';
    return key;
}

static bool take_sanitizer_option(struct harness_options *options, const char *section, const char *key,
                                  const char *value)
{
    for (size_t i = 0; i < COUNT_OF(sanitizers); i++) {
        if (strcmp(section, sanitizers[i].section) != 0)
            continue;
        const char *name = sanitizers[i].variable, *before = variables_get(&options->sanitizers, name);
        variables_put(&options->sanitizers,
                      must_format("%s=%s%s%s=%s", name, before ? before : "", before ? ":" : "", key, value));
        return true;
    }
    return false;
}

static bool take_entry(struct harness_options *options, const struct ini_entry *entry, const char *key,
                       struct err *err)
{
    static const struct option_spec length = {.name = "max_len", .type = OPTION_NUMBER};
    static const struct option_spec seconds = {
        .name = "timeout", .type = OPTION_NUMBER, .max = LONGEST_TIMEOUT_S};
    bool is_for_engine = strcmp(entry->section, "libfuzzer") == 0;
    if (is_for_engine && strcmp(key, length.name) == 0)
        return option_value_store(&length, entry->value, &options->max_length, err);
    if (is_for_engine && strcmp(key, seconds.name) == 0)
        return option_value_store(&seconds, entry->value, &options->timeout_s, err);
    if (is_for_engine && strcmp(key, "dict") == 0) {
        free(options->dictionary);
        options->dictionary = *entry->value ? must_format("%s", entry->value) : NULL;
    } else if (!take_sanitizer_option(options, entry->section, key, entry->value)) {
        words_add(&options->unused, must_format("%s", key));
    }
    return true;
}

bool harness_options_read(struct harness_options *options, const char *path, const struct ini_file *file,
                          struct err *err)
{
    *options = (struct harness_options){0};
    bool ok = true;
    for (size_t i = 0; ok && i < file->count; i++) {
        char *key = key_as_written(&file->entries[i]);
        ok = take_entry(options, &file->entries[i], key, err) ||
             err_wrap(err, "%s:%u: %s", path, file->entries[i].line, key);
        free(key);
    }
    return ok;
}

void harness_options_free(struct harness_options *options)
{
    free(options->dictionary);
    words_free(&options->sanitizers);
    words_free(&options->unused);
}
