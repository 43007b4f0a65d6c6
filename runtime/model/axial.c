#include "model/axial.h"

#include "front/spec.h"

#include <string.h>

static bool check_axes(const model_rope *rope, const char *file, failure *why) {
    const rope_spec *spec = &rope->spec;
    const char *source = json_text_at(rope->sources, "axes_dims");
    int sum = 0;
    for (int axis = 0; axis < rope->axis_count; axis++) {
        if (rope->axes_dims[axis] % 2)
            return fail(why, FAILED_INPUT, "%s: %s has the width %d; each must be even", file,
                        source, rope->axes_dims[axis]);
        sum += rope->axes_dims[axis];
    }
    if (sum != spec->rotary_dim || sum > ROPE_MAX_ROTARY_DIM)
        return fail(
            why, FAILED_INPUT,
            "%s: %s adds up to %d; it must equal rotary_dim, which is %d and can be up to %d", file,
            source, sum, spec->rotary_dim, ROPE_MAX_ROTARY_DIM);
    const int *section = spec->mrope_section;
    if (spec->scaling.type != ROPE_SCALING_DEFAULT || section[0] || section[1] || section[2])
        return fail(why, FAILED_INPUT,
                    "%s: %s sets the frequencies and their axes, so it goes with no scaling and no "
                    "M-RoPE; use --divisors to scale it",
                    file, source);
    return true;
}

bool axial_settle(model_rope *rope, const char *file, failure *why) {
    if (!rope->axis_count)
        return true;
    if (!check_axes(rope, file, why))
        return false;
    rope_spec *spec = &rope->spec;
    if (rope_spec_fault(&(rope_spec){.head_dim = 2, .base = spec->base}))
        return true; /* the caller reports it */
    /* mrope_section has room for three axes. */
    const bool by_pair = rope->axis_count > 3;
    pair_list *list = &rope->frequencies;
    for (int axis = 0; axis < rope->axis_count; axis++) {
        const int pairs = rope->axes_dims[axis] / 2;
        if (pairs)
            rope_frequencies(&(rope_spec){.head_dim = 2 * pairs, .base = spec->base},
                             list->values + list->count);
        memset(rope->pair_axes + list->count, axis, pairs);
        list->count += pairs;
        if (!by_pair)
            spec->mrope_section[axis] = pairs;
    }
    spec->pair_axes = by_pair ? rope->pair_axes : NULL;
    spec->scaling.type = ROPE_SCALING_CUSTOM;
    json *source = json_get(rope->sources, "axes_dims");
    json_set(rope->sources, "type", json_share(source));
    json_set(rope->sources, "frequencies", json_share(source));
    json_set(rope->sources, by_pair ? "pair_axes" : "mrope_section", json_share(source));
    return true;
}
