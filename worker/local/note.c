#include "worker/local/note.h"

#include <string.h>

static bool is_file_name(const char name[NOTE_NAME_BYTES])
{
    return memchr(name, '\0', NOTE_NAME_BYTES) && name[0] != '\0' && name[0] != '.' && !strchr(name, '/');
}

static bool is_operator_name(const char name[NOTE_OPERATOR_NAME_BYTES])
{
    return memchr(name, '\0', NOTE_OPERATOR_NAME_BYTES) && name[0] != '\0' &&
           name[strspn(name, "abcdefghijklmnopqrstuvwxyz_")] == '\0';
}

static bool is_report(const struct report_note *report)
{
    if (report->operator_count > NOTE_MAX_OPERATORS)
        return false;
    for (size_t i = 0; i < report->operator_count; i++)
        if (!is_operator_name(report->operators[i].name))
            return false;
    return true;
}

bool note_decode(struct bytes datagram, struct note *note)
{
    if (datagram.size != sizeof *note)
        return false;
    memcpy(note, datagram.data, sizeof *note);
    if (note->version != NOTE_VERSION || !is_file_name(note->instance))
        return false;
    if (note->kind == NOTE_WANT)
        return is_file_name(note->want.entry);
    if (note->kind == NOTE_ENGINE)
        return note->engine.engine < ENGINE_COUNT;
    return note->kind == NOTE_REPORT && is_report(&note->report);
}
