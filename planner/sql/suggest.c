/* Nearness of names is the number of bytes to insert, delete, change or swap, whatever the letter case. */
#include "planner/sql/suggest.h"

#include "core/values/scanner.h"
#include "planner/sql/parse.h"

#include <stdio.h>
#include <string.h>

enum { MAX_DISTANCE = 3 };

static bool same_letter(char a, char b) { return wn_ascii_lower(a) == wn_ascii_lower(b); }

static uint32_t edit_distance(const char *a, const char *b) {
    const size_t a_size = strnlen(a, WN_MAX_NAME_BYTES);
    const size_t b_size = strnlen(b, WN_MAX_NAME_BYTES);
    uint8_t costs[WN_MAX_NAME_BYTES + 1][WN_MAX_NAME_BYTES + 1] = {0}; /* Between prefixes of each length. */
    for (size_t i = 0; i <= a_size; i++) costs[i][0] = (uint8_t)i;
    for (size_t j = 0; j <= b_size; j++) costs[0][j] = (uint8_t)j;
    for (size_t i = 1; i <= a_size; i++) {
        for (size_t j = 1; j <= b_size; j++) {
            int cost = WN_MIN(costs[i - 1][j], costs[i][j - 1]) + 1;
            cost = WN_MIN(cost, costs[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                cost = WN_MIN(cost, costs[i - 2][j - 2] + 1);
            costs[i][j] = (uint8_t)cost;
        }
    }
    return costs[a_size][b_size];
}

void wn_suggestion_consider(wn_suggestion *suggestion, const char *candidate) {
    if (strcmp(suggestion->written, candidate) == 0) return;
    const uint32_t distance = edit_distance(suggestion->written, candidate);
    if (distance > MAX_DISTANCE || distance > strlen(suggestion->written) / 2) return;
    if (suggestion->nearest && distance >= suggestion->distance) return;
    suggestion->nearest = candidate;
    suggestion->distance = distance;
}

void wn_suggestion_append(const wn_suggestion *suggestion, winnow_error *err) {
    static const char format[] = "; did you mean \"%s\"?";
    const size_t used = strlen(err->message);
    if (!suggestion->nearest || used + sizeof format + strlen(suggestion->nearest) > sizeof err->message) return;
    snprintf(err->message + used, sizeof err->message - used, format, suggestion->nearest);
}
