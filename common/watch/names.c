#include "common/watch/names.h"

#include <string.h>

enum { MAX_ID_DIGITS = 9 }; /* fits an int32_t */

/* What follows `prefix` in `text`, or NULL. */
static const char *after(const char *text, const char *prefix)
{
    size_t size = strlen(prefix);
    return strncmp(text, prefix, size) == 0 ? text + size : NULL;
}

static bool is_named_or_dated(const char *name, const char *stem)
{
    const char *rest = after(name, stem);
    return rest && (*rest == '\0' || *rest == '.');
}

bool name_may_be_instance(const char *name)
{
    return name[0] != '.' && !is_named_or_dated(name, SYNC_FOLDER_NAME);
}

bool name_is_input_folder(const char *name, enum folder_kind *kind)
{
    if (strcmp(name, "queue") == 0)
        *kind = FOLDER_QUEUE;
    else if (is_named_or_dated(name, "crashes"))
        *kind = FOLDER_CRASHES;
    else if (is_named_or_dated(name, "hangs"))
        *kind = FOLDER_HANGS;
    else
        return false;
    return true;
}

bool name_is_artifact(const char *name, enum folder_kind *kind)
{
    *kind = after(name, "timeout-") ? FOLDER_HANGS : FOLDER_CRASHES;
    return name[0] != '.' && !after(name, "slow-unit-");
}

bool name_is_input(const char *name, enum folder_kind kind)
{
    return name[0] != '.' && (kind == FOLDER_QUEUE || strcmp(name, "README.txt") != 0);
}

/* Reads "KEY:DIGITS" at *text, and moves past it. */
static int32_t take_id(const char **text, const char *key)
{
    const char *digits = after(*text, key);
    size_t count = digits ? strspn(digits, "0123456789") : 0;
    if (count == 0 || count > MAX_ID_DIGITS)
        return NO_ENTRY;
    int32_t id = 0;
    for (size_t i = 0; i < count; i++)
        id = id * 10 + (digits[i] - '0');
    *text = digits + count;
    return id;
}

struct entry_name name_parse_entry(const char *name)
{
    struct entry_name entry = {take_id(&name, "id:"), NO_ENTRY};
    if (entry.id == NO_ENTRY)
        return entry;
    /* Only a "src:" straight after the id or the signal is ours. After "sync:" it counts in another queue,
     * and after "orig:" in a numbering that a resume has replaced. */
    take_id(&name, ",sig:");
    entry.parent = take_id(&name, ",src:");
    /* Our mutator names the parent itself when that is not the entry that the fuzzer picked. */
    const char *from = entry.parent == NO_ENTRY ? NULL : strstr(name, ",from:");
    if (from)
        entry.parent = take_id(&from, ",from:");
    return entry;
}

bool name_may_have_new_edge(const char *name)
{
    return strstr(name, ",+cov") || !strstr(name, ",src:");
}
