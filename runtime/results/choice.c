/* Which of the measured candidates a merged header runs. */
#include "results/fleet.h"

#include <math.h>
#include <string.h>

#define LITTLE_LOSS 1.1

bool choice_exists(const json *available, const char *name) {
    return json_true(json_get(json_get(available, name), "exact"));
}

const char *choice_own(const entry *one, const json *available) {
    const char *winner = json_text_at(one->winner, "name");
    if (choice_exists(available, winner))
        return winner;
    const char *best = json_get(available, winner) ? winner : NULL;
    double least = best ? LITTLE_LOSS : INFINITY;
    FOR_EACH_ITEM (candidate, json_get(one->record, "candidates")) {
        const double ratio = entry_loss(one, candidate).ratio;
        if (ratio < least && choice_exists(available, json_text_at(candidate, "name"))) {
            best = json_text_at(candidate, "name");
            least = ratio;
        }
    }
    return best;
}

static bool counts_for(const setup *on, const setup *like, const char *target) {
    return on->core_kind == 0 && setup_target_rank(on, target) >= 0 &&
           json_text_is(on->compiler, "family", json_text_at(like->compiler, "family"));
}

/* The mean logarithm of its losses on the setups that count, or INFINITY if it is not eligible. */
static double mean_loss(const comparison_row *row, const setup *like, const char *target,
                        const json *candidate) {
    double sum = 0;
    int setups = 0, timed = 0;
    for (const entry *one = row->entries; one < row->entries + row->count; one++) {
        if (!counts_for(one->on, like, target))
            continue;
        setups++;
        const double ratio = entry_loss(one, candidate).ratio;
        if (isfinite(ratio)) {
            sum += log(ratio);
            timed++;
        } else if (candidate_rejected(candidate_like(one->record, candidate))) {
            return INFINITY;
        }
    }
    return timed && 2 * timed >= setups ? sum / timed : INFINITY;
}

const char *choice_common(const comparison_row *row, const setup *like, const char *target,
                          const json *available) {
    const json *best = NULL;
    double least = INFINITY;
    AUTO_JSON json *tried = json_new_map();
    for (const entry *one = row->entries; one < row->entries + row->count; one++) {
        if (!counts_for(one->on, like, target))
            continue;
        FOR_EACH_ITEM (candidate, json_get(one->record, "candidates")) {
            const char *name = json_text_at(candidate, "name");
            if (json_has(tried, name) || !choice_exists(available, name) ||
                setup_target_rank(one->on, candidate_target(candidate)) >
                    setup_target_rank(one->on, target))
                continue;
            json_set(tried, name, NULL);
            const double loss = mean_loss(row, like, target, candidate);
            if (loss < least) {
                best = candidate;
                least = loss;
            }
        }
    }
    return best && strcmp(candidate_target(best), target) == 0 ? json_text_at(best, "name") : NULL;
}
