#include "model/stored_spec.h"

#include "base/memory.h"
#include "base/names.h"
#include "base/text.h"
#include "front/spec.h"
#include "model/spec_fields.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool read_word(const json *value, const char *const *names, int count, int *member) {
    *member = text_index(json_text(value), names, count);
    return *member >= 0;
}

static bool read_int(const json *value, int *member) {
    const double number = json_number(value);
    *member = number >= 0 && number <= INT32_MAX ? (int)number : -1;
    return *member == number;
}

static bool read_field(model_rope *rope, const spec_field *which, const json *value) {
    void *member = spec_member(&rope->spec, which);
    switch (which->kind) {
    case SPEC_LAYOUT:
        return read_word(value, layout_names, COUNT_OF(layout_names), member);
    case SPEC_SCHEME:
        return read_word(value, scheme_names, COUNT_OF(scheme_names), member);
    case SPEC_NUMBER:
        return isfinite(*(double *)member = json_number(value));
    case SPEC_SECTION:
        return read_int(json_at(value, 0), member) &&
               read_int(json_at(value, 1), (int *)member + 1) &&
               read_int(json_at(value, 2), (int *)member + 2);
    case SPEC_LIST:
        for (int i = 0; i < ROPE_MAX_PAIRS; i++) /* a list that is too short ends in NaNs */
            spec_list(rope, which)->values[i] = json_number(json_at(value, i));
        *(const double **)member = spec_list(rope, which)->values;
        return true;
    case SPEC_AXES:
        for (int i = 0, axis; i < ROPE_MAX_PAIRS; i++)
            rope->pair_axes[i] =
                read_int(json_at(value, i), &axis) && axis < ROPE_MAX_AXES ? axis : UINT8_MAX;
        rope->spec.pair_axes = rope->pair_axes;
        return true;
    default:
        return read_int(value, member);
    }
}

static bool read_fields(model_rope *rope, const json *map, bool in_scaling, failure *why) {
    json *names = json_keys(map);
    bool good = true;
    for (int i = 0; good && i < json_length(names); i++) {
        const char *name = json_text(json_at(names, i));
        const spec_field *which = spec_fields;
        while (which->name &&
               (strcmp(which->name, name) != 0 || spec_in_scaling(which) != in_scaling))
            which++;
        if (!which->name && (in_scaling || strcmp(name, "scaling") != 0))
            good = fail(why, FAILED_INPUT, "%.60s is not a field that this ropetune knows", name);
        else if (which->name && !read_field(rope, which, json_get(map, name)))
            good = fail(why, FAILED_INPUT, "%s cannot be %.60s", name,
                        json_compact(json_get(map, name)));
    }
    json_free(names);
    return good;
}

bool stored_spec_check(const json *record, failure *why) {
    model_rope *rope = memory_zeroed(1, sizeof *rope);
    bool good = read_fields(rope, record, false, why) &&
                read_fields(rope, json_get(record, "scaling"), true, why);
    const char *fault = good ? rope_spec_fault(&rope->spec) : NULL;
    free(rope);
    return fault ? fail(why, FAILED_INPUT, "%s", fault) : good;
}
