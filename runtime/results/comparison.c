#include "results/comparison.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

char *shape_label(const json *result, const json *record) {
    const json *specs = json_get(json_get(result, "model"), "specs");
    const operation *op = operation_named(json_text_at(record, "operation"));
    return op->describe_shape(record, json_at(specs, json_int_at(record, "spec")));
}

static void label_problem(char label[LABEL_BYTES], const setup *on, const json *record) {
    AUTO_FREE char *text = problem_label(record, 0), *shape = shape_label(on->result, record);
    text_append(&text, ", %s", shape);
    if (on->threads > 1)
        text_append(&text, ", %d threads", on->threads);
    text_copy_valid(label, LABEL_BYTES, text);
}

/* Where the row is, or else where it belongs. */
static int place_of(const comparison *among, const char *label, int size, bool *found) {
    int i = 0;
    while (i < among->count && strcmp(among->rows[i].label, label) != 0)
        i++;
    for (*found = false; i < among->count && strcmp(among->rows[i].label, label) == 0; i++)
        if (among->rows[i].size >= size) {
            *found = among->rows[i].size == size;
            break;
        }
    return i;
}

static comparison_row *row_for(comparison *made, const char *label, int size) {
    bool found;
    const int place = place_of(made, label, size, &found);
    if (!found) {
        made->rows = memory_checked(realloc(made->rows, ++made->count * sizeof(comparison_row)));
        comparison_row *row = &made->rows[place];
        memmove(row + 1, row, (made->count - 1 - place) * sizeof *row);
        *row = (comparison_row){.size = size,
                                .entries = memory_zeroed(made->set->setup_count, sizeof(entry)),
                                .winners = memory_zeroed(made->set->setup_count, sizeof(json *))};
        snprintf(row->label, sizeof row->label, "%s", label);
    }
    return &made->rows[place];
}

static estimate time_of(const entry *one) { return estimate_at(one->timed_case, "header_ns"); }

entry entry_of(const setup *on, const json *record, int case_index) {
    const json *timed = json_at(json_get(record, "cases"), case_index);
    return (entry){
        on, record, timed, candidate_named(record, json_text_at(timed, "winner")), case_index, 0};
}

static void add_entry(comparison_row *row, entry one) {
    if (row->count && row->entries[row->count - 1].on == one.on)
        return;
    text_copy_valid(row->unit, sizeof row->unit, json_text_at(one.record, "unit"));
    const char *name = json_text_at(one.timed_case, "winner");
    while (one.winner_index < row->winner_count &&
           !json_text_is(row->winners[one.winner_index], "name", name))
        one.winner_index++;
    if (one.winner_index == row->winner_count)
        row->winners[row->winner_count++] = one.winner;
    row->entries[row->count] = one;
    if (time_of(&one).median < time_of(&row->entries[row->fastest]).median)
        row->fastest = row->count;
    row->count++;
}

comparison comparison_open(const result_set *set) {
    comparison made = {.set = set};
    for (const setup *on = set->setups; on < set->setups + set->setup_count; on++)
        FOR_EACH_ITEM (record, on->problems) {
            char label[LABEL_BYTES];
            label_problem(label, on, record);
            int index = 0;
            FOR_EACH_ITEM (timed, json_get(record, "cases"))
                add_entry(row_for(&made, label, json_int_at(timed, "size")),
                          entry_of(on, record, index++));
        }
    return made;
}

void comparison_close(comparison *made) {
    for (int i = 0; i < made->count; i++) {
        free(made->rows[i].entries);
        free(made->rows[i].winners);
    }
    free(made->rows);
}

const comparison_row *comparison_find(const comparison *among, const setup *on, const json *record,
                                      int size) {
    char label[LABEL_BYTES];
    bool found;
    label_problem(label, on, record);
    return &among->rows[place_of(among, label, size, &found)];
}

bool comparison_shows(const comparison *among, const comparison_row *row) {
    return row->count > 1 || among->set->setup_count == 1;
}

/* One note for each setup's run of a problem's sizes. */
static void note_left_out(const comparison *among, json *notes) {
    const comparison_row *end = among->rows + among->count;
    for (const comparison_row *row = among->rows; row < end; row++) {
        if (comparison_shows(among, row))
            continue;
        AUTO_FREE char *sizes = text_format("%d", row->size);
        for (; row + 1 < end && row[1].count == 1 && row[1].entries->on == row->entries->on &&
               strcmp(row[1].label, row->label) == 0;
             row++)
            text_append(&sizes, ", %d", row[1].size);
        json_append_format(notes, "left out: %s, %s %s: timed only on %s", row->label, row->unit,
                           sizes, row->entries->on->label);
    }
}

json *comparison_notes(const comparison *among) {
    json *notes = json_new_list();
    note_left_out(among, notes);
    const json *results = among->set->results;
    const char *templates = json_text_at(json_at(results, 0), "templates");
    int others = 0;
    FOR_EACH_ITEM (result, results)
        others += !json_text_is(result, "templates", templates);
    if (others)
        json_append_format(notes,
                           "%d of %d results come from other kernel templates than the first, so "
                           "kernels of one name may differ",
                           others, json_length(results));
    return notes;
}

double comparison_overall(const comparison *among, const setup *on) {
    double sum = 0;
    int count = 0;
    for (const comparison_row *row = among->rows; row < among->rows + among->count; row++)
        if (row->count == among->set->setup_count) {
            sum += log(entry_against_fastest(row, &row->entries[on->number - 1]).ratio);
            count++;
        }
    return count ? exp(sum / count) : NAN;
}

difference entry_against_fastest(const comparison_row *row, const entry *one) {
    const entry *best = &row->entries[row->fastest];
    difference found = {.ratio = time_of(one).median / time_of(best).median};
    const double noise =
        json_number_at(one->timed_case, "noise") + json_number_at(best->timed_case, "noise");
    found.within_noise = one != best && time_of(one).low <= (1 + noise) * time_of(best).high;
    snprintf(found.text, sizeof found.text, "%s%.2f", found.within_noise ? "~" : "", found.ratio);
    return found;
}

difference entry_loss(const entry *one, const json *candidate) {
    if (setup_target_rank(one->on, candidate_target(candidate)) < 0)
        return (difference){NAN, false, "no ISA"};
    const json *here = candidate_like(one->record, candidate);
    if (here == one->winner)
        return (difference){1, false, "="};
    const json *timing = candidate_timing(here, one->case_index);
    if (candidate_rejected(here))
        return (difference){NAN, false, "rejected"};
    if (!timing)
        return (difference){NAN, false, "untimed"};
    difference found = {.ratio = estimate_at(timing, "over_winner").median};
    found.within_noise =
        json_index(json_get(one->timed_case, "ties"), json_text_at(here, "name")) >= 0 ||
        estimate_at(timing, "over_winner").low <= 1 + json_number_at(one->timed_case, "noise");
    const double percent = 100 * (found.ratio - 1);
    snprintf(found.text, sizeof found.text, "%s%+.*f%%", found.within_noise ? "~" : "",
             fabs(percent) < 9.95, percent);
    return found;
}

double entry_cycles(const entry *one) {
    return timing_count(one->on, candidate_timing(one->winner, one->case_index), "cycles") /
           json_number_at(one->timed_case, "elements");
}
