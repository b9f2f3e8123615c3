#include "cli/suggest.h"

enum { LONGEST = 40 };

/* Insertions, deletions, changes and swaps of neighbours. */
static size_t edit_distance(struct text a, struct text b)
{
    size_t table[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= a.length; i++) {
        for (size_t k = 0; k <= b.length; k++) {
            size_t best = i + k;
            if (i && k) {
                best = MIN(table[i - 1][k], table[i][k - 1]) + 1;
                best = MIN(best, table[i - 1][k - 1] + (a.data[i - 1] != b.data[k - 1]));
            }
            if (i > 1 && k > 1 && a.data[i - 1] == b.data[k - 2] && a.data[i - 2] == b.data[k - 1])
                best = MIN(best, table[i - 2][k - 2] + 1);
            table[i][k] = best;
        }
    }
    return table[a.length][b.length];
}

void suggestion_consider(struct suggestion *suggestion, const char *candidate)
{
    struct text typed = suggestion->typed;
    struct text name = text_of(candidate);
    if (typed.length < 2 || typed.length > LONGEST || name.length > LONGEST)
        return;
    size_t allowed = typed.length < 5 ? 1 : 2;
    size_t distance = edit_distance(typed, name);
    size_t shared = MIN(typed.length, name.length);
    if (shared >= 3 && memcmp(typed.data, name.data, shared) == 0)
        distance = MIN(distance, allowed);
    if (distance <= allowed && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}
