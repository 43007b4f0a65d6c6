#include "model/flags.h"

#include "base/memory.h"
#include "base/names.h"
#include "base/text.h"
#include "front/spec.h"
#include "model/spec_fields.h"

#include <stdlib.h>
#include <string.h>

const option_info model_options[] = {
    {"layout", "NAME", "half (rotate_half) or interleaved (neighbours pair up)"},
    {"head-dim", "N", "elements in a head"},
    {"rotary-dim", "N", "how many of them are rotated"},
    {"rotary-offset", "N", "where the rotated slice starts"},
    {"shared-key", NULL, "MLA: K is one row that holds just that slice"},
    {"q-heads", "N", "query heads"},
    {"kv-heads", "N", "key heads"},
    {"max-position", "N", "the context length"},
    {"base", "X", "the base of the frequencies (rope_theta)"},
    {"scaling", "NAME",
     "default, linear, ntk, dynamic, qwen_dynamic, yarn, longrope, llama3, proportional, custom"},
    {"factor", "X", "the scaling's factor; for ntk, alpha"},
    {"original-max-position", "N", "the length trained on before scaling"},
    {"low-freq-factor", "X", "llama3 (default 1)"},
    {"high-freq-factor", "X", "llama3 (default 4)"},
    {"beta-fast", "X", "yarn (default 32)"},
    {"beta-slow", "X", "yarn (default 1)"},
    {"mscale", "X", "yarn, together with --mscale-all-dim"},
    {"mscale-all-dim", "X", "yarn"},
    {"no-truncate", NULL, "yarn: do not round the ends of the ramp"},
    {"turning-pairs", "N", "proportional: the pairs after these stand still"},
    {"short-factor", "X,...", "longrope: a divisor for each pair, up to the trained length"},
    {"long-factor", "X,...", "longrope: the same beyond it"},
    {"frequencies", "X,...", "custom: radians a position, for each pair"},
    {"divisors", "X,...", "a divisor for each pair, on top of any scaling"},
    {"attention-factor", "X", "the final gain on cosine and sine"},
    {"mrope-section", "T,H,W", "M-RoPE: the pairs that follow each of three positions"},
    {"mrope-interleaved", NULL, "M-RoPE: deal the pairs out in turn, not in chunks"},
    {"axes-dims", "N,...", "axial RoPE: the elements that each of up to four positions rotates"},
    {"alibi", NULL, "an ALiBi bias on the scores in place of a rotation"},
    {"alibi-max-bias", "X", "ALiBi's last slope is 2^-X (default 8)"},
    {"value-dim", "N", "attention: elements in a head of V (default: as in Q and K)"},
    {"scale", "X", "attention: what the scores are multiplied by (default head_dim^-0.5)"},
    {"window", "N", "attention: a token sees only cells less than N from its own; 0 for all"},
    {"softcap", "X", "attention: scores become X * tanh(score / X); 0 for none"},
    {"ignore-keys", "KEY,...", "read the file although these keys of it were not used"},
    {0},
};

bool flags_describe_model(const options *flags) {
    for (const option_info *option = model_options; option->name; option++)
        if (!text_among(option->name, "layout ignore-keys") && option_text(flags, option->name))
            return true;
    return false;
}

static void credit(model_rope *rope, const char *name, const char *flag) {
    char *origin = text_format("--%s", flag);
    json_set(rope->sources, name, json_new_text(origin));
    free(origin);
}

static bool apply_layout(const options *flags, model_rope *rope, failure *why) {
    unsigned chosen = 0;
    if (!option_choices(flags, "layout", layout_names, COUNT_OF(layout_names), &chosen, why))
        return false;
    if (chosen == 1U << ROPE_HALF || chosen == 1U << ROPE_INTERLEAVED) {
        rope->spec.layout = chosen == 1U << ROPE_HALF ? ROPE_HALF : ROPE_INTERLEAVED;
        rope->deinterleaves &= rope->spec.layout == ROPE_INTERLEAVED;
        credit(rope, "layout", "layout");
    }
    return true;
}

/* Another scheme starts afresh: nothing of the model's own scaling carries over. */
static bool apply_scheme(const options *flags, model_rope *rope, failure *why) {
    const char *name = option_text(flags, "scaling");
    if (!name && !option_text(flags, "frequencies"))
        return true;
    const int type = text_index(name ? name : "custom", scheme_names, COUNT_OF(scheme_names));
    if (type < 0) {
        char *known = text_join(scheme_names, COUNT_OF(scheme_names));
        fail(why, FAILED_INPUT, "--scaling %.60s: choose one of %s", name, known);
        free(known);
        return false;
    }
    if (rope_is_alibi(&rope->spec))
        return fail(why, FAILED_INPUT, "--scaling has no effect on ALiBi; leave it out");
    credit(rope, "type", name ? "scaling" : "frequencies");
    if (type == (int)rope->spec.scaling.type && !rope->divisors.count)
        return true;
    for (const spec_field *each = spec_fields; each->name; each++)
        if (each->kind != SPEC_SCHEME && spec_in_scaling(each))
            json_set(rope->sources, each->name, NULL);
    json_set(rope->sources, "attention_factor", NULL);
    rope->spec.scaling = (rope_scaling){.type = (rope_scheme)type};
    rope->spec.attention_factor = 0;
    rope->short_factor.count = rope->long_factor.count = rope->divisors.count = 0;
    if (!option_text(flags, "factor") &&
        text_among(scheme_names[type], "linear ntk dynamic yarn llama3"))
        return fail(why, FAILED_INPUT, "--scaling %s needs --factor", name);
    return true;
}

static bool apply_value(const options *flags, const char *flag, const spec_field *which,
                        model_rope *rope, failure *why) {
    void *member = spec_member(&rope->spec, which);
    const int low = which->kind == SPEC_INT ? (int)which->low : 0;
    int count = 0;
    switch (which->kind) {
    case SPEC_INT:
        return option_ints(flags, flag, low, (int)which->high, member, 1, &count, why);
    case SPEC_NUMBER:
        return option_number(flags, flag, which->low, which->high, member, why);
    case SPEC_SECTION:
        return option_ints(flags, flag, 0, (int)which->high, member, 3, &count, why) &&
               (count == 3 || fail(why, FAILED_INPUT, "--%s needs three numbers", flag));
    case SPEC_LIST:
        return option_numbers(flags, flag, which->low, which->high, spec_list(rope, which)->values,
                              ROPE_MAX_PAIRS, &spec_list(rope, which)->count, why);
    default:
        *(int *)member = 1;
        return true;
    }
}

static bool apply_field(const options *flags, const spec_field *which, model_rope *rope,
                        failure *why) {
    char flag[32];
    snprintf(flag, sizeof flag, "%s", which->name);
    for (char *bar = flag; (bar = strchr(bar, '_'));)
        *bar = '-';
    if (which->kind == SPEC_LAYOUT || which->kind == SPEC_SCHEME || !option_text(flags, flag))
        return true;
    if (rope_is_alibi(&rope->spec) && !spec_uses(&rope->spec, which))
        return fail(why, FAILED_INPUT, "--%s has no effect on ALiBi; leave it out", flag);
    if (!spec_uses(&rope->spec, which))
        return fail(why, FAILED_INPUT, "--%s has no effect on %s scaling; set --scaling too", flag,
                    scheme_names[rope->spec.scaling.type]);
    credit(rope, which->name, flag);
    return apply_value(flags, flag, which, rope, why);
}

static bool apply_axes(const options *flags, model_rope *rope, failure *why) {
    if (!option_text(flags, "axes-dims"))
        return true;
    if (rope_is_alibi(&rope->spec))
        return fail(why, FAILED_INPUT, "--axes-dims has no effect on ALiBi; leave it out");
    credit(rope, "axes_dims", "axes-dims");
    return option_ints(flags, "axes-dims", 0, ROPE_MAX_ROTARY_DIM, rope->axes_dims, ROPE_MAX_AXES,
                       &rope->axis_count, why);
}

bool flags_apply(const options *flags, model_rope *rope, failure *why) {
    rope_spec *spec = &rope->spec;
    if ((option_text(flags, "alibi") || option_text(flags, "alibi-max-bias")) &&
        !rope_is_alibi(spec)) {
        spec->alibi_max_bias = 8;
        spec->attention_factor = 0;
        rope->shared_key = false;
        rope->axis_count = 0;
        credit(rope, "alibi_max_bias", "alibi");
    }
    /* A slice that ran to the end of the head still does. */
    if ((option_text(flags, "head-dim") || option_text(flags, "rotary-offset")) &&
        spec->rotary_offset + spec->rotary_dim == spec->head_dim) {
        spec->rotary_dim = 0;
        json_set(rope->sources, "rotary_dim", json_new_text("the rest of the head"));
    }
    rope->shared_key |= option_text(flags, "shared-key") != NULL;
    if (!apply_layout(flags, rope, why) || !apply_scheme(flags, rope, why) ||
        !apply_axes(flags, rope, why))
        return false;
    for (const spec_field *each = spec_fields; each->name; each++)
        if (!apply_field(flags, each, rope, why))
            return false;
    const int *section = spec->mrope_section;
    if (option_text(flags, "mrope-interleaved") && !(section[0] || section[1] || section[2]))
        return fail(why, FAILED_INPUT, "--mrope-interleaved needs --mrope-section");
    return true;
}
