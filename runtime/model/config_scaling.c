#include "model/config_scaling.h"

#include "base/names.h"
#include "base/text.h"
#include "front/spec.h"
#include "model/patterns.h"

#include <math.h>
#include <string.h>

#define TRAINED_LENGTH "original_max_position_embeddings"
#define SCALED_TYPES "linear dynamic yarn longrope llama3 proportional"
#define SCALING_KEYS                                                                               \
    "type rope_type factor alpha attention_factor attn_factor beta_fast beta_slow truncate "       \
    "mscale mscale_all_dim short_factor long_factor short_mscale long_mscale low_freq_factor "     \
    "high_freq_factor " TRAINED_LENGTH

/* The scheme of this name, or -1. */
static int scheme_named(const char *name) {
    return name ? text_index(name, scheme_names, COUNT_OF(scheme_names)) : -1;
}

/* What a block's type means in this family, or -1. */
static int scheme_of(const config *from, field block, field type) {
    const char *name = take_text(from->in, type, "type", "default");
    const bool has_alpha = json_number(field_in(block, "alpha").value) > 0;
    if (text_among(name, "default mrope"))
        return ROPE_SCALING_DEFAULT;
    if (text_among(name, config_has_trait(from, YARN_IS_LONGROPE) ? "su yarn" : "su"))
        return ROPE_SCALING_LONGROPE;
    if (strcmp(name, "dynamic") == 0 && has_alpha && config_has_trait(from, ALPHA_IS_NTK))
        return ROPE_SCALING_NTK;
    if (strcmp(name, "ntk") == 0 && config_has_trait(from, GTE_NTK))
        return ROPE_SCALING_LINEAR; /* see read_linear */
    return text_among(name, SCALED_TYPES) ? scheme_named(name) : -1;
}

/* The default scheme also stands for a scaling that --scaling replaces, which is not read. */
static rope_scheme read_scheme(const config *from, field block) {
    reader *in = from->in;
    const field older = field_in(block, "type"), newer = field_in(block, "rope_type");
    const field type = field_or(newer, older);
    const int by_older = scheme_of(from, block, older), scheme = scheme_of(from, block, type);
    const bool untyped_factor = !type.value && field_in(block, "factor").value;
    const char *flag = option_text(in->flags, "scaling");
    if (flag) {
        const bool kept =
            untyped_factor ? text_among(flag, SCALED_TYPES) : scheme_named(flag) == scheme;
        if (kept && scheme >= 0)
            return (rope_scheme)scheme_named(flag);
        FOR_EACH_WORD (key, SCALING_KEYS)
            take(in, field_in(block, key.text), NULL);
        return ROPE_SCALING_DEFAULT;
    }
    if (scheme < 0)
        reader_refuse_value(in, type, "one of default " SCALED_TYPES ", or replaced by --scaling");
    if (older.value && by_older != scheme)
        reader_refuse(in, "%s is %s, but %s is %s; remove the wrong one", older.origin,
                      json_text(older.value), newer.origin, json_text(newer.value));
    if (untyped_factor)
        reader_needed(in, newer, "scaling");
    return scheme < 0 ? ROPE_SCALING_DEFAULT : (rope_scheme)scheme;
}

/* A number that the scheme cannot do without. */
static double take_needed(reader *in, field given, const char *credit, const char *flag) {
    return take_positive(in, reader_needed(in, given, flag), credit, 1);
}

static double take_factor(reader *in, field block) {
    return take_needed(in, field_in(block, "factor"), "factor", "factor");
}

static int32_t take_trained_length(reader *in, field length) {
    length = reader_needed(in, length, "original-max-position");
    return take_int(in, length, "original_max_position", 1, INT32_MAX, 1);
}

/* transformers lets the top level overrule a flat block. */
static int32_t read_trained_length(const config *from, field block) {
    field length = field_in(block, TRAINED_LENGTH);
    const field top = config_value(from, TRAINED_LENGTH);
    if (top.value && !from->keyed_block)
        length = top;
    length = reader_or_flag(from->in, length, "original-max-position");
    return take_trained_length(from->in, field_or(length, config_length(from)));
}

/* What YaRN and LongRoPE share. */
static void read_stretch(const config *from, field block, rope_spec *spec) {
    reader *in = from->in;
    const int32_t trained = spec->scaling.original_max_position = read_trained_length(from, block);
    const field factor = reader_or_flag(in, field_in(block, "factor"), "factor");
    if (!factor.value)
        reader_needed(in, config_length(from), "max-position");
    reader_credit(in, "factor", "max_position / original_max_position");
    spec->scaling.factor =
        take_positive(in, factor, "factor", (double)spec->max_position / trained);
    spec->attention_factor =
        take_positive(in, field_in(block, "attention_factor"), "attention_factor", 0);
}

/* vLLM has multiplied YaRN's gain by attn_factor, which transformers ignores. */
static void check_attn_factor(reader *in, field given, const rope_spec *spec) {
    const double multiplier = take_positive(in, given, NULL, 1);
    if (multiplier != 1 && !option_text(in->flags, "attention-factor"))
        reader_refuse(in,
                      "%s is %g, on which engines disagree; give --attention-factor %.8g to apply "
                      "it, or --attention-factor %.8g to ignore it as transformers does",
                      given.origin, multiplier, multiplier * rope_gain(spec), rope_gain(spec));
}

static void read_yarn(const config *from, field block, rope_spec *spec) {
    reader *in = from->in;
    rope_scaling *scaling = &spec->scaling;
    if (!json_has(block.value, "factor")) /* a null one is derived */
        take_factor(in, block);
    read_stretch(from, block, spec);
    scaling->beta_fast = take_number(in, field_in(block, "beta_fast"), "beta_fast", 0);
    scaling->beta_slow = take_number(in, field_in(block, "beta_slow"), "beta_slow", 0);
    scaling->no_truncate = !take_bool(in, field_in(block, "truncate"), "no_truncate", true);
    scaling->mscale_all_dim =
        take_number(in, field_in(block, "mscale_all_dim"), "mscale_all_dim", 0);
    if (scaling->mscale_all_dim > 0)
        scaling->mscale = take_number(in, field_in(block, "mscale"), "mscale", 0);
    check_attn_factor(in, field_in(block, "attn_factor"), spec);
}

/* PhiMoE states its gain for each of the two tables. */
static void read_phimoe_gain(reader *in, field block, rope_spec *spec) {
    const field longer = field_in(block, "long_mscale");
    spec->attention_factor =
        take_needed(in, field_in(block, "short_mscale"), "attention_factor", "attention-factor");
    if (take_needed(in, longer, NULL, "attention-factor") != spec->attention_factor &&
        !option_text(in->flags, "attention-factor"))
        reader_refuse_value(in, longer, "equal to short_mscale, or replaced by --attention-factor");
    if (!option_text(in->flags, "scaling"))
        reader_refuse(in,
                      "transformers ignores %s.long_factor in phimoe, and other engines use it; "
                      "give --scaling longrope to use it",
                      block.origin);
}

static void read_longrope(const config *from, field block, model_rope *rope) {
    reader *in = from->in;
    read_stretch(from, block, &rope->spec);
    const field shorter = field_in(block, "short_factor"), longer = field_in(block, "long_factor");
    reader_needed(in, shorter, "short-factor");
    reader_needed(in, longer, "long-factor");
    take_list(in, shorter, "short_factor", &rope->short_factor);
    take_list(in, longer, "long_factor", &rope->long_factor);
    if (config_reads(from, "short_mscale"))
        read_phimoe_gain(in, block, &rope->spec);
}

static void read_llama3(const config *from, field block, rope_scaling *scaling) {
    reader *in = from->in;
    scaling->factor = take_factor(in, block);
    scaling->original_max_position = read_trained_length(from, block);
    scaling->low_freq_factor =
        take_needed(in, field_in(block, "low_freq_factor"), "low_freq_factor", "low-freq-factor");
    scaling->high_freq_factor = take_needed(in, field_in(block, "high_freq_factor"),
                                            "high_freq_factor", "high-freq-factor");
}

/* GTE's "ntk" multiplies the base by the factor, and divides each frequency by a root of it. */
static void read_linear(reader *in, field block, rope_spec *spec) {
    spec->scaling.factor = take_factor(in, block);
    const field type = field_or(field_in(block, "rope_type"), field_in(block, "type"));
    if (strcmp(json_text(type.value), "ntk") != 0)
        return;
    spec->base *= spec->scaling.factor;
    spec->scaling.factor = pow(spec->scaling.factor, 2.0 / spec->head_dim);
    reader_credit(in, "base", "GTE's ntk: rope_theta * factor");
    reader_credit(in, "factor", "GTE's ntk: factor ^ (2 / head_dim)");
    if (option_text(in->flags, "factor") || option_text(in->flags, "base"))
        reader_refuse(in,
                      "%s is ntk, from which both the base and a linear factor follow; "
                      "change them in the file, or give --scaling ntk",
                      type.origin);
}

static void read_block(const config *from, field block, model_rope *rope) {
    reader *in = from->in;
    rope_scaling *scaling = &rope->spec.scaling;
    scaling->type = read_scheme(from, block);
    switch (scaling->type) {
    case ROPE_SCALING_LINEAR:
        read_linear(in, block, &rope->spec);
        break;
    case ROPE_SCALING_NTK:
        scaling->factor = take_positive(in, field_in(block, "alpha"), "factor", 1);
        break;
    case ROPE_SCALING_DYNAMIC:
        scaling->factor = take_factor(in, block);
        scaling->original_max_position = take_trained_length(in, config_length(from));
        break;
    case ROPE_SCALING_YARN:
        read_yarn(from, block, &rope->spec);
        break;
    case ROPE_SCALING_LONGROPE:
        read_longrope(from, block, rope);
        break;
    case ROPE_SCALING_LLAMA3:
        read_llama3(from, block, scaling);
        break;
    case ROPE_SCALING_PROPORTIONAL:
        scaling->factor = take_positive(in, field_in(block, "factor"), "factor", 1);
        break;
    default:
        take(in, config_stated(from, TRAINED_LENGTH), NULL); /* only a scaling looks at it */
    }
}

/* Starts a scaling that a key outside the block turns on, unless --scaling replaces it. */
static bool start_scaling(const config *from, field key, rope_scheme type, rope_spec *spec) {
    const char *flag = option_text(from->in->flags, "scaling");
    if (flag && scheme_named(flag) != (int)type) {
        take(from->in, key, NULL);
        return false;
    }
    if (spec->scaling.type != ROPE_SCALING_DEFAULT)
        reader_refuse(from->in, "%s and %s each set a scaling; remove one", key.origin,
                      from->block.origin);
    spec->scaling = (rope_scaling){.type = type};
    reader_credit(from->in, "type", key.origin);
    return true;
}

static void read_qwen_steps(const config *from, rope_spec *spec) {
    const field on = config_special(from, "use_dynamic_ntk");
    if (take_bool(from->in, on, NULL, false) &&
        start_scaling(from, on, ROPE_SCALING_QWEN_DYNAMIC, spec))
        spec->scaling.original_max_position =
            take_trained_length(from->in, config_stated(from, "seq_length"));
}

/* ChatGLM2-6B-32K divides positions by rope_ratio (16), where later models multiply the base. */
static void read_rope_ratio(const config *from, rope_spec *spec) {
    reader *in = from->in;
    const field given = config_special(from, "rope_ratio");
    const double ratio = take_positive(in, given, NULL, 1);
    if (ratio == 1)
        return;
    if (strcasestr(in->into->name, "chatglm2")) {
        spec->scaling = (rope_scaling){.type = ROPE_SCALING_LINEAR, .factor = ratio};
        take(in, given, "factor");
        reader_credit(in, "type", "_name_or_path, which names ChatGLM2");
        return;
    }
    if (ratio == 16 && !option_text(in->flags, "base"))
        reader_refuse(in,
                      "%s is 16, which ChatGLM2 and ChatGLM3 read differently; give --base 10000 "
                      "--scaling linear --factor 16 for the first, or --base 160000",
                      given.origin);
    spec->base *= ratio;
    reader_credit(in, "base", "10000 * rope_ratio");
}

/* Meta's params.json turns Llama 3's scaling on, and leaves its numbers to the code. */
static void read_meta_scaling(const config *from, rope_spec *spec) {
    reader *in = from->in;
    const field on = config_special(from, "use_scaled_rope");
    if (!take_bool(in, on, NULL, false) || !start_scaling(from, on, ROPE_SCALING_LLAMA3, spec))
        return;
    const field factor = reader_or_flag(in, config_stated(from, "rope_scaling_factor"), "factor");
    if (!factor.value)
        reader_refuse(in,
                      "%s is true, but the factor is missing; give --factor 8 for Llama 3.1 or "
                      "3.3, or the rope_scaling.factor of the model's config.json",
                      on.origin);
    spec->scaling.factor = take_positive(in, factor, "factor", 1);
    spec->scaling.original_max_position = 8192;
    reader_credit(in, "original_max_position", on.origin);
    const bool llama4 = config_stated(from, "no_rope_layer_interval").value ||
                        config_stated(from, "moe_args").value;
    reader_credit(in, "high_freq_factor", on.origin);
    spec->scaling.high_freq_factor = take_positive(in, config_stated(from, "rope_high_freq_factor"),
                                                   "high_freq_factor", llama4 ? 1 : 4);
    if (config_length(from).is_default) {
        spec->max_position = 131072;
        reader_credit(in, "max_position", on.origin);
    }
}

static void read_mistral_yarn(const config *from, rope_spec *spec) {
    reader *in = from->in;
    const field block = config_special(from, "yarn");
    if (!block.value || !start_scaling(from, block, ROPE_SCALING_YARN, spec))
        return;
    rope_scaling *scaling = &spec->scaling;
    scaling->factor = take_factor(in, block);
    scaling->original_max_position = take_trained_length(in, field_in(block, TRAINED_LENGTH));
    scaling->beta_fast = take_number(in, field_in(block, "beta"), "beta_fast", 0);
    scaling->beta_slow = take_number(in, field_in(block, "alpha"), "beta_slow", 0);
    const field has_gain = field_in(block, "apply_scale");
    if (!take_bool(in, has_gain, "attention_factor", true))
        spec->attention_factor = 1;
}

static void read_sections(const config *from, field block, rope_spec *spec) {
    reader *in = from->in;
    const field section =
        field_or(field_in(block, "mrope_section"), config_default(from, "mrope_section"));
    if (!section.value)
        return;
    if (!config_reads(from, "mrope_section"))
        reader_refuse(in, "%s is given, but the %s family has no M-RoPE; correct %s",
                      section.origin, from->family.name, from->type.origin);
    take_sections(in, section, spec);
    reader_credit(in, "mrope_interleaved", from->type.origin);
    const field dealt = from->family.name ? (field){0} : field_in(block, "mrope_interleaved");
    spec->mrope_interleaved =
        take_bool(in, dealt, "mrope_interleaved", config_has_trait(from, MROPE_DEALT));
}

void config_read_scaling(const config *from, field block, model_rope *rope) {
    read_block(from, block, rope);
    read_qwen_steps(from, &rope->spec);
    read_rope_ratio(from, &rope->spec);
    read_meta_scaling(from, &rope->spec);
    read_mistral_yarn(from, &rope->spec);
    read_sections(from, block, &rope->spec);
}
