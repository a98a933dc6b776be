#include "common/option_value.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

static bool store_switch(const char *text, bool *member, struct err *err)
{
    static const char *const words[][2] = {{"false", "true"}, {"no", "yes"}, {"off", "on"}, {"0", "1"}};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        for (size_t value = 0; value < 2; value++)
            if (strcasecmp(text, words[i][value]) == 0) {
                *member = value;
                return true;
            }
    return err_set(err, "\"%s\" is not true or false", text);
}

static bool store_number(const struct option_spec *spec, const char *text, uint64_t *member, struct err *err)
{
    char *end;
    errno = 0;
    uint64_t value = strtoull(text, &end, 10);
    bool is_number = isdigit((unsigned char)text[text[0] == '+']) && !*end && !errno;
    if (is_number && value >= spec->min && (!spec->max || value <= spec->max)) {
        *member = value;
        return true;
    }
    if (spec->max)
        return err_set(err, "\"%s\" is not a whole number from %" PRIu64 " to %" PRIu64, text, spec->min,
                       spec->max);
    return err_set(err, "\"%s\" is not a whole number of %" PRIu64 " or more", text, spec->min);
}

static bool store_share(const char *text, double *member, struct err *err)
{
    char *end;
    double value = strtod(text, &end);
    if (end != text && strcmp(end, "%") == 0) {
        value /= 100;
        end++;
    }
    if (end == text || *end || !(value >= 0 && value <= 1))
        return err_set(err, "\"%s\" is not a share from 0 to 1, such as 0.25 or 25%%", text);
    *member = value;
    return true;
}

char *option_value_choices(const struct option_spec *spec)
{
    char *text = must_format("%s", spec->choices[0]);
    for (const char *const *choice = spec->choices + 1; *choice; choice++) {
        char *longer = must_format("%s%s%s", text, choice[1] ? ", " : " or ", *choice);
        free(text);
        text = longer;
    }
    return text;
}

static bool store_choice(const struct option_spec *spec, const char *text, void *member, struct err *err)
{
    for (int i = 0; spec->choices[i]; i++)
        if (strcasecmp(text, spec->choices[i]) == 0) {
            memcpy(member, &i, sizeof i);
            return true;
        }
    char *choices = option_value_choices(spec);
    err_record(err, 0, "\"%s\" is not %s", text, choices);
    free(choices);
    return false;
}

static void append(struct option_list *list, const char *text)
{
    size_t capacity = list->count;
    list->items = must_reserve(list->items, &capacity, list->count + 1, sizeof *list->items);
    list->items[list->count++] = text;
}

bool option_value_store(const struct option_spec *spec, const char *text, void *member, struct err *err)
{
    switch (spec->type) {
    case OPTION_SWITCH:
        return store_switch(text, member, err);
    case OPTION_NUMBER:
        return store_number(spec, text, member, err);
    case OPTION_SHARE:
        return store_share(text, member, err);
    case OPTION_CHOICE:
        return store_choice(spec, text, member, err);
    case OPTION_LIST:
        append(member, text);
        break;
    case OPTION_TEXT:
        *(const char **)member = text;
        break;
    }
    return true;
}
