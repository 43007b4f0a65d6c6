#include "model/gguf_scaling.h"

#include "base/text.h"
#include "front/spec.h"
#include "model/gguf_file.h"

#include <math.h>
#include <string.h>

static const char *const scheme_keys[] = {"rope.scaling.type", "rope.scaling.factor", GGUF_DIVISORS,
                                          NULL};
static const char *const yarn_keys[] = {"rope.scaling.yarn_beta_fast",
                                        "rope.scaling.yarn_beta_slow",
                                        "rope.scaling.yarn_truncate",
                                        "rope.scaling.yarn_ext_factor",
                                        "rope.scaling.yarn_attn_factor",
                                        "rope.scaling.yarn_log_multiplier",
                                        "rope.scaling.mscale",
                                        "rope.scaling.mscale_all_dim",
                                        NULL};

static void read_trained_length(const gguf *from, rope_spec *spec) {
    const field length = field_or(gguf_key(from, "rope.scaling.original_context_length"),
                                  gguf_key(from, "context_length"));
    spec->scaling.original_max_position =
        take_int(from->in, length, "original_max_position", 1, INT32_MAX, 0);
}

/* Converters copy a config's gain into keys that llama.cpp ignores, or reads as something else.
 * Such a key does no harm while it holds the usual value. */
static void check_stated_gain(const gguf *from, const char *key, double usual) {
    reader *in = from->in;
    const field stated = gguf_key(from, key);
    const double gain = take_positive(in, stated, NULL, usual);
    if (fabs(gain - usual) > 1e-4 * usual && !option_text(in->flags, "attention-factor"))
        reader_refuse(in,
                      "%s is %.8g and not the usual %.8g, so the model's code and llama.cpp "
                      "disagree on the gain; choose with --attention-factor",
                      stated.origin, gain, usual);
}

/* The unit of yarn_log_multiplier depends on the architecture. */
static void read_mscale(const gguf *from, rope_scaling *scaling) {
    reader *in = from->in;
    const field multiplier = gguf_key(from, "rope.scaling.yarn_log_multiplier");
    const double unit = gguf_is(from, ARCH_TENTH_MSCALE) ? 10 : 1;
    scaling->mscale_all_dim = take_number(in, multiplier, "mscale_all_dim", 0) * unit;
    if (!multiplier.value)
        scaling->mscale_all_dim =
            take_number(in, gguf_key(from, "rope.scaling.mscale_all_dim"), "mscale_all_dim", 0);
    const field mscale = gguf_key(from, "rope.scaling.mscale");
    if (scaling->mscale_all_dim == 0) /* either has an effect only beside the other */
        return;
    take(in, from->name, "mscale");
    const double usual = gguf_is(from, ARCH_EQUAL_MSCALE) ? scaling->mscale_all_dim : 1;
    scaling->mscale = take_number(in, mscale, "mscale", usual);
}

static void read_yarn(const gguf *from, rope_spec *spec) {
    reader *in = from->in;
    rope_scaling *scaling = &spec->scaling;
    scaling->type = ROPE_SCALING_YARN;
    read_trained_length(from, spec);
    scaling->beta_fast =
        take_number(in, gguf_key(from, "rope.scaling.yarn_beta_fast"), "beta_fast", 0);
    scaling->beta_slow =
        take_number(in, gguf_key(from, "rope.scaling.yarn_beta_slow"), "beta_slow", 0);
    scaling->no_truncate =
        !take_bool(in, gguf_key(from, "rope.scaling.yarn_truncate"), "no_truncate", true);
    if (scaling->no_truncate)
        reader_note(in, "The model does not round the ends of YaRN's ramp; llama.cpp does.");
    if (gguf_is_known(from))
        read_mscale(from, scaling);
    const field mix = gguf_key(from, "rope.scaling.yarn_ext_factor");
    if (mix.value && fabs(json_number(mix.value)) != 1)
        reader_refuse_value(in, mix, "1, the only value that is covered");
    if (in->failed)
        return;
    check_stated_gain(from, "rope.scaling.yarn_attn_factor",
                      gguf_is(from, ARCH_RELATIVE_GAIN) ? 1 : rope_gain(spec));
    if (gguf_is(from, ARCH_PLAIN_SOFTMAX)) {
        spec->attention_factor = rope_gain(spec);
        scaling->mscale = scaling->mscale_all_dim = 0;
        take(in, gguf_key(from, "rope.scaling.yarn_log_multiplier"), "attention_factor");
    }
}

static void read_longrope(const gguf *from, model_rope *rope) {
    reader *in = from->in;
    rope_spec *spec = &rope->spec;
    const field shorter = reader_needed(in, gguf_key(from, GGUF_SHORT_FACTORS), "short-factor");
    const field longer = reader_needed(in, gguf_key(from, GGUF_LONG_FACTORS), "long-factor");
    if (spec->scaling.factor != 1)
        reader_refuse(in, "has a scaling factor as well as %s; convert it again", longer.origin);
    spec->scaling = (rope_scaling){.type = ROPE_SCALING_LONGROPE};
    take(in, longer, "type");
    take_list(in, shorter, "short_factor", &rope->short_factor);
    take_list(in, longer, "long_factor", &rope->long_factor);
    read_trained_length(from, spec);
}

/* Converters write proportional scaling as divisors of 1, and then of 1e30 for pairs at rest. */
static void read_divisors(const gguf *from, model_rope *rope) {
    const field tensor = gguf_key(from, GGUF_DIVISORS);
    pair_list *divisors = &rope->divisors;
    take_list(from->in, tensor, "divisors", divisors);
    if (gguf_is(from, ARCH_FULL_HALVED) && divisors->count == rope->spec.rotary_dim)
        divisors->count /= 2; /* the tensor is padded to the unhalved width */
    int rotating = 0, resting = 0;
    while (rotating < divisors->count && divisors->values[rotating] == 1)
        rotating++;
    for (int i = rotating; i < divisors->count; i++)
        resting += divisors->values[i] > 1e29;
    if (rotating && resting && rotating + resting == divisors->count &&
        2 * divisors->count == rope->spec.rotary_dim &&
        rope->spec.scaling.type <= ROPE_SCALING_LINEAR) {
        rope->spec.scaling.type = ROPE_SCALING_PROPORTIONAL;
        rope->spec.scaling.turning_pairs = rotating;
        divisors->count = 0;
        take(from->in, tensor, "type");
        take(from->in, tensor, "turning_pairs");
    }
}

/* The name of the scheme, whose factor goes into `scaling`. */
static const char *read_type(const gguf *from, rope_scaling *scaling) {
    reader *in = from->in;
    const field type = gguf_key(from, "rope.scaling.type");
    const field factor = gguf_key(from, "rope.scaling.factor");
    take(in, factor, "type");
    const bool has_type = factor.value || !type.is_default;
    const char *name = has_type ? take_text(in, type, "type", "linear") : "none";
    if (!text_among(name, "none default linear yarn longrope") &&
        !option_text(in->flags, "scaling"))
        reader_refuse_value(in, type, "one of none linear yarn longrope, or come with --scaling");
    scaling->factor = text_among(name, "linear yarn") ? take_positive(in, factor, "factor", 1) : 1;
    /* Ollama writes an empty type where the config spells its key another way. Its engine for MLA
     * models knows only YaRN. */
    const json *written = gguf_peek(from, "rope.scaling.type").value;
    const bool type_is_lost = written && !type.value && scaling->factor != 1;
    if (type_is_lost && gguf_is(from, ARCH_MLA))
        return "yarn";
    if (type_is_lost && !option_text(in->flags, "scaling"))
        reader_refuse(in, "%s is empty beside a factor of %g; give --scaling and --factor",
                      type.origin, scaling->factor);
    return name;
}

static void read_alpha(const gguf *from, rope_scaling *scaling) {
    const field stated = gguf_key(from, "rope.scaling.alpha");
    const double alpha = take_number(from->in, stated, NULL, 0);
    if (alpha == 0)
        return;
    if (scaling->type != ROPE_SCALING_DEFAULT)
        reader_refuse_value(from->in, stated, "0 beside another scaling");
    *scaling = (rope_scaling){.type = ROPE_SCALING_NTK, .factor = alpha};
    take(from->in, stated, "type");
    take(from->in, stated, "factor");
}

static void read_scheme(const gguf *from, model_rope *rope) {
    rope_scaling *scaling = &rope->spec.scaling;
    const char *name = read_type(from, scaling);
    if (strcmp(name, "yarn") != 0 && gguf_is_known(from))
        gguf_pass_over(from, yarn_keys);
    if (strcmp(name, "longrope") == 0 || gguf_peek(from, GGUF_LONG_FACTORS).value ||
        gguf_peek(from, GGUF_SHORT_FACTORS).value) {
        read_longrope(from, rope);
        return;
    }
    if (strcmp(name, "yarn") == 0)
        read_yarn(from, &rope->spec);
    else if (scaling->factor != 1)
        scaling->type = ROPE_SCALING_LINEAR;
    if (gguf_is(from, ARCH_NTK_ALPHA))
        read_alpha(from, scaling);
    read_divisors(from, rope);
}

void gguf_read_scaling(const gguf *from, bool slides, model_rope *rope) {
    reader *in = from->in;
    rope_spec *spec = &rope->spec;
    const bool scaled = !(slides && gguf_is(from, ARCH_SLIDING_UNSCALED));
    if (scaled) {
        read_scheme(from, rope);
    } else if (gguf_is(from, ARCH_TWO_ROPES)) { /* the model may have no other kind of layer */
        gguf_pass_over(from, scheme_keys);
    }
    if (in->failed)
        return;
    const char *key = "rope.scaling.attn_factor";
    if (!gguf_is(from, ARCH_FINAL_GAIN)) {
        /* Unlike a config's attention_factor, this multiplies the scheme's gain. */
        const double multiplier = take_positive(in, gguf_key(from, key), "attention_factor", 0);
        if (multiplier > 0)
            spec->attention_factor = multiplier * rope_gain(spec);
    } else if (scaled) {
        check_stated_gain(from, key, rope_gain(spec));
    }
}
