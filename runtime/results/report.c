#include "results/comparison.h"

static json *new_difference(difference found) {
    json *record = json_new_map();
    json_set(record, "ratio", figure_record(found.ratio));
    json_set(record, "within_noise", json_new_bool(found.within_noise));
    json_set(record, "text", json_new_text(found.text));
    return record;
}

static json *new_machine(const comparison *among, const setup *on) {
    json *record = json_subset(on->result, (const char *[]){"date", "settings", "accuracy", NULL});
    json_set(record, "counters", json_share((json *)on->counters));
    json_set(record, "label", json_new_text(on->label));
    json_set(record, "file", json_new_text(on->file));
    json_set(record, "host", json_share((json *)on->host));
    json_set(record, "compiler", json_share(json_get(on->compiler, "version")));
    json_set(record, "model", json_share(json_get(json_get(on->result, "model"), "name")));
    json_set(record, "overall", figure_record(comparison_overall(among, on)));
    return record;
}

/* [name, outcome, detail], or once timed [name, stage, ns, over the winner, tie, counters]. */
static json *new_candidate(const entry *one, const json *candidate) {
    const json *timing = candidate_timing(candidate, one->case_index);
    json *row = json_new_list();
    json_append(row, json_share(json_get(candidate, "name")));
    if (!timing) {
        json_append(row, json_share(json_get(candidate, "outcome")));
        json_append(row, json_share(json_get(candidate, "detail")));
        return row;
    }
    json_append(row, json_share(json_get(timing, "stage")));
    json_append(row, json_share(json_get(timing, "ns")));
    json_append(row, json_share(json_get(timing, "over_winner")));
    json_append(row, json_new_int(entry_loss(one, candidate).within_noise));
    json_append(row, json_share(json_get(timing, "counters")));
    return row;
}

/* `axes` collects each name's axes, which the page holds once. */
static json *new_entry(const comparison_row *row, const entry *one, json *axes) {
    json *record = json_new_map();
    json_set(record, "machine", json_new_int(one->on->number - 1));
    json_set(record, "case", json_share((json *)one->timed_case));
    json_set(record, "against_fastest", new_difference(entry_against_fastest(row, one)));
    json_set(record, "cycles", figure_record(entry_cycles(one)));
    json_set(record, "winner", json_new_int(one->winner_index));
    json *losses = json_set(record, "losses", json_new_list());
    for (int i = 0; i < row->winner_count; i++)
        json_append(losses, new_difference(entry_loss(one, row->winners[i])));
    json *timed = json_set(record, "timed", json_new_list());
    json *rejected = json_set(record, "rejected", json_new_list());
    FOR_EACH_ITEM (candidate, json_get(one->record, "candidates")) {
        if (candidate_rejected(candidate))
            json_append(rejected, new_candidate(one, candidate));
        if (!candidate_timing(candidate, one->case_index))
            continue;
        json_append(timed, new_candidate(one, candidate));
        json_set(axes, json_text_at(candidate, "name"), json_share(json_get(candidate, "axes")));
    }
    json_set(record, "entered", json_new_int(json_length(json_get(one->record, "candidates"))));
    return record;
}

static json *new_row(const comparison_row *row, json *axes) {
    const entry *first = row->entries;
    json *record = json_subset(first->record, (const char *[]){"key", "unit", NULL});
    json_set(record, "problem", json_new_text(row->label));
    json_set(record, "size", json_new_int(row->size));
    AUTO_FREE char *shape = shape_label(first->on->result, first->record);
    json_set(record, "shape", json_new_text(shape));
    json *winners = json_set(record, "winners", json_new_list());
    for (int i = 0; i < row->winner_count; i++)
        json_append(winners, json_share(json_get(row->winners[i], "name")));
    json *entries = json_set(record, "entries", json_new_list());
    for (int i = 0; i < row->count; i++)
        json_append(entries, new_entry(row, &row->entries[i], axes));
    return record;
}

json *report_request(const comparison *among) {
    json *request = json_new_map();
    json_set(request, "ropetune", json_new_text(ROPETUNE_VERSION));
    json_set(request, "notes", comparison_notes(among));
    json *machines = json_set(request, "machines", json_new_list());
    for (int i = 0; i < among->set->setup_count; i++)
        json_append(machines, new_machine(among, &among->set->setups[i]));
    json *axes = json_set(request, "axes", json_new_map());
    json *rows = json_set(request, "rows", json_new_list());
    for (int i = 0; i < among->count; i++)
        json_append(rows, new_row(&among->rows[i], axes));
    return request;
}
