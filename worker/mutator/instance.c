#include "worker/mutator/instance.h"

#include <stdio.h>
#include <string.h>

#include "worker/local/layout.h"

/* By name and not through "..": the instance's folder may be a link to another disk. */
bool instance_name_folders(struct instance *instance, const char *folder)
{
    size_t end = strlen(folder);
    while (end > 0 && folder[end - 1] == '/')
        end--;
    size_t start = end;
    while (start > 0 && folder[start - 1] != '/')
        start--;
    return start < end &&
           snprintf(instance->name, NOTE_NAME_BYTES, "%.*s", (int)(end - start), folder + start) <
               NOTE_NAME_BYTES &&
           snprintf(instance->local_folder, PATH_MAX, "%.*s" LOCAL_FOLDER, (int)start, folder) < PATH_MAX;
}
