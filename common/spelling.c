#include "common/spelling.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

enum { MAX_WORD = 48 }; /* the rest of a longer word is not compared */

/* Insertions, removals, replacements and swaps of neighbours, whatever the letter case. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strnlen(a, MAX_WORD), columns = strnlen(b, MAX_WORD);
    size_t cost[MAX_WORD + 1][MAX_WORD + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t differs = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            cost[i][j] = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + differs);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    return cost[rows][columns];
}

void spelling_offer(struct spelling *spelling, const char *known)
{
    size_t distance = edit_distance(spelling->typed, known);
    size_t typed_size = strlen(spelling->typed);
    if (typed_size >= 3 && strncmp(spelling->typed, known, typed_size) == 0)
        distance = MIN(distance, 1); /* an abbreviation */
    if (!spelling->nearest || distance < spelling->distance) {
        spelling->nearest = known;
        spelling->distance = distance;
    }
}
