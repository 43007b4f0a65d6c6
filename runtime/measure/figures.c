#include "measure/figures.h"

json *figure_record(double value) { return json_new_rounded(value, 4); }

json *figures_record(const double *values, int count) {
    json *list = json_new_list();
    for (int i = 0; i < count; i++)
        json_append(list, figure_record(values[i]));
    return list;
}

json *samples_record(const samples *timed) {
    json *list = json_new_list();
    for (int i = 0; i < timed->count; i++)
        json_append(list, figure_record(timed->ns[i]));
    return list;
}

json *estimate_record(estimate of) {
    return figures_record((double[]){of.median, of.low, of.high}, 3);
}

estimate estimate_at(const json *map, const char *key) {
    const json *list = json_get(map, key);
    return (estimate){json_number(json_at(list, 0)), json_number(json_at(list, 1)),
                      json_number(json_at(list, 2))};
}
