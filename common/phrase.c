#include "common/phrase.h"

#include <inttypes.h>
#include <stdio.h>

struct phrase phrase_count(uint64_t count)
{
    static const char *const units[] = {"", "k", "M", "G", "T", "P", "E"};
    double value = (double)count;
    size_t unit = 0;
    for (; count >= 10000 && value >= 999.5; unit++)
        value /= 1000;
    int decimals = unit == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.*f%s", decimals, value, units[unit]);
    return phrase;
}

struct phrase phrase_counted(uint64_t count, const char *one, const char *many)
{
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.16s %s", phrase_count(count).text, count == 1 ? one : many);
    return phrase;
}

struct phrase phrase_bytes(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double value = (double)bytes;
    size_t unit = 0;
    for (; value >= 1024; unit++)
        value /= 1024;
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.*f %s", unit > 0 && value < 99.95, value, units[unit]);
    return phrase;
}

struct phrase phrase_duration(uint64_t ms)
{
    uint64_t seconds = ms / 1000, minutes = seconds / 60, hours = minutes / 60;
    struct phrase phrase;
    if (hours >= 24)
        snprintf(phrase.text, sizeof phrase.text, "%" PRIu64 "d %02" PRIu64 "h", hours / 24, hours % 24);
    else if (hours > 0)
        snprintf(phrase.text, sizeof phrase.text, "%" PRIu64 "h %02" PRIu64 "m", hours, minutes % 60);
    else if (minutes > 0)
        snprintf(phrase.text, sizeof phrase.text, "%" PRIu64 "m %02" PRIu64 "s", minutes, seconds % 60);
    else
        snprintf(phrase.text, sizeof phrase.text, "%" PRIu64 "s", seconds);
    return phrase;
}
