/* A config.json's base, scaling and M-RoPE sections. */
#include "model/config.h"

#include "base/memory.h"
#include "base/names.h"
#include "base/text.h"
#include "model/families.h"

#include <string.h>

#define MAX_BLOCK_KEYS 256
#define TRAINED_LENGTH "original_max_position_embeddings"
#define TYPES "default linear dynamic yarn longrope llama3 proportional"

static bool is_sliding(const config_layer *layer) {
    return strcmp(layer->type, "sliding_attention") == 0;
}

/* A block is flat, or holds one block for each type of layer. */
static bool is_keyed(field block) {
    json *keys = json_keys(block.value);
    bool keyed = false;
    for (int i = 0; i < json_length(keys); i++)
        keyed |= json_kind_of(json_get(block.value, json_text(json_at(keys, i)))) == JSON_MAP;
    json_free(keys);
    return keyed;
}

static field block_named(const config *from, const char *key) {
    field block = field_in(from->text, key);
    if (block.value && json_kind_of(block.value) != JSON_MAP)
        reader_refuse_value(from->in, block, "an object or null");
    json *keys = json_keys(block.value);
    if (json_length(keys) > MAX_BLOCK_KEYS) /* each layer looks through them */
        reader_refuse_value(from->in, block, "an object with a few keys");
    if (!json_length(keys))
        block.value = NULL;
    json_free(keys);
    return block;
}

static field local_base(const config *from) {
    return field_or(field_or(config_special(from, "rope_local_base_freq"),
                             config_special(from, "local_rope_theta")),
                    config_special(from, "swa_rope_theta"));
}

static field whole_block(const config *from) {
    if (config_reads(from, "fixed"))
        return (field){0};
    return field_or(
        field_or(block_named(from, "rope_scaling"), block_named(from, "rope_parameters")),
        field_in(from->defaults, "rope_parameters"));
}

field config_find_block(const config *from, const config_layer *layer, model_rope *rope) {
    const field block = whole_block(from), newer = block_named(from, "rope_parameters");
    const bool keyed = is_keyed(block), two = from->traits & TWO_ROPES;
    if (keyed || two || local_base(from).value)
        snprintf(rope->name, sizeof rope->name, "%s", layer->type);
    if (keyed) {
        const field own = field_in(block, layer->type);
        if (json_kind_of(own.value) != JSON_MAP && (own.value || !two))
            reader_refuse_value(from->in, own, "an object, since layers of that type exist");
        if (!take_bool(from->in, field_in(own, "truncate"), NULL, true))
            reader_refuse(from->in,
                          "%s.truncate is false, which transformers ignores there; remove it, and "
                          "give --no-truncate if your engine obeys it",
                          own.origin);
        return own;
    }
    if (block.value && (is_keyed(newer) || is_keyed(field_in(from->defaults, "rope_parameters")) ||
                        (two && block.value == newer.value)))
        reader_refuse(from->in,
                      "%s does not say which layers it is for; move it under the layer types in "
                      "rope_parameters",
                      block.origin);
    if (two && field_in(block, "type").value && !field_in(block, "rope_type").value)
        reader_refuse(from->in,
                      "%s has type but no rope_type, so transformers ignores it; rename the key, "
                      "or remove the block",
                      block.origin);
    const bool unscaled =
        strcmp(rope->name, "default") != 0 && is_sliding(layer) && !(from->traits & SCALES_BOTH);
    return unscaled ? (field){0} : block;
}

static field top_level_base(const config *from, const config_layer *layer) {
    if (config_reads(from, "fixed"))
        return field_in(from->defaults, "rope_theta");
    const field local = local_base(from);
    if (is_sliding(layer) && local.value)
        return local;
    const field usual = config_value(from, "rope_theta");
    const field other = field_or(field_or(config_special(from, "global_rope_theta"),
                                          config_special(from, "rotary_emb_base")),
                                 field_in(config_special(from, "attn_config"), "rope_theta"));
    const bool ignores_usual =
        config_reads(from, "rotary_pct") || config_reads(from, "global_rope_theta");
    return ignores_usual || usual.is_default ? field_or(other, usual) : field_or(usual, other);
}

/* ChatGLM2-6B-32K divides positions by rope_ratio (16), where later models multiply the base. */
static void read_rope_ratio(const config *from, rope_spec *spec) {
    reader *in = from->in;
    const field given = config_value(from, "rope_ratio");
    const double ratio = take_positive(in, given, NULL, 1);
    if (ratio != 1 && strcasestr(in->into->name, "chatglm2")) {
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
    if (!given.is_default)
        reader_credit(in, "base", "10000 * rope_ratio");
}

static void read_base(const config *from, const config_layer *layer, field block, rope_spec *spec) {
    reader *in = from->in;
    const field own = field_in(block, "rope_theta"), top = top_level_base(from, layer);
    if ((from->traits & NULL_BASE_OFF) && !own.value && json_has(block.value, "rope_theta"))
        reader_refuse(in, "%s is null, so the model has no rotation to tune", own.origin);
    const field base = field_or(layer->base, field_or(own, top));
    spec->base = take_positive(in, base, "base", 10000);
    if (option_text(in->flags, "base"))
        return;

    const field hidden = field_in(block_named(from, "rope_parameters"), "rope_theta");
    if (hidden.value && !layer->base.value && json_number(hidden.value) != spec->base)
        reader_refuse(in,
                      "%s is %s, but rope_scaling hides it and the base would be %g; merge the "
                      "two blocks",
                      hidden.origin, json_compact(hidden.value), spec->base);
    const field stated = field_in(from->text, "rope_theta");
    if (own.value && own.is_default && stated.value && json_number(stated.value) != spec->base)
        reader_refuse(in,
                      "%s is %s, but transformers takes %s, which is %g; write out "
                      "rope_parameters, or give --base",
                      stated.origin, json_compact(stated.value), own.origin, spec->base);
    const double usual = json_number(json_get(from->defaults.value, "rope_theta"));
    if ((from->traits & TWO_ROPES) && is_sliding(layer) && spec->base != usual &&
        base.value == stated.value)
        reader_refuse(in,
                      "%s is %g, but transformers gives the sliding layers %g; key rope_parameters "
                      "by layer type, or give --base",
                      base.origin, spec->base, usual);
}

static rope_scheme take_scheme(const config *from, field given) {
    const char *name = take_text(from->in, given, "type", "default");
    if (strcmp(name, "su") == 0 || (strcmp(name, "yarn") == 0 && (from->traits & YARN_IS_LONGROPE)))
        return ROPE_SCALING_LONGROPE;
    if (text_among(name, TYPES))
        return (rope_scheme)text_index(name, scheme_names, COUNT_OF(scheme_names));
    if (strcmp(name, "mrope") != 0)
        reader_refuse_value(from->in, given, "one of " TYPES);
    return ROPE_SCALING_DEFAULT;
}

static rope_scheme read_scheme(const config *from, field block) {
    const field older = field_in(block, "type"), newer = field_in(block, "rope_type");
    const rope_scheme first = take_scheme(from, older), second = take_scheme(from, newer);
    if (older.value && newer.value && first != second)
        reader_refuse(from->in, "%s is %s, but %s is %s; remove the wrong one", older.origin,
                      json_text(older.value), newer.origin, json_text(newer.value));
    if (!older.value && !newer.value && field_in(block, "factor").value)
        reader_refuse_value(from->in, newer, "given, to say what the factor does");
    return newer.value ? second : first;
}

static field required(reader *in, field block, const char *key) {
    return reader_required(in, field_in(block, key));
}

static void read_trained_length(const config *from, field block, rope_spec *spec) {
    field length = field_or(field_in(block, TRAINED_LENGTH), config_length(from));
    if (!is_keyed(whole_block(from)))
        length = field_or(config_value(from, TRAINED_LENGTH), length);
    spec->scaling.original_max_position =
        take_int(from->in, length, "original_max_position", 1, INT32_MAX, 0);
}

/* What YaRN and LongRoPE share. */
static void read_stretch(const config *from, field block, rope_spec *spec) {
    reader *in = from->in;
    read_trained_length(from, block, spec);
    const int32_t trained = spec->scaling.original_max_position;
    reader_credit(in, "factor", "max_position / original_max_position");
    spec->scaling.factor = take_positive(in, field_in(block, "factor"), "factor",
                                         trained ? (double)spec->max_position / trained : 1);
    spec->attention_factor =
        take_positive(in, field_in(block, "attention_factor"), "attention_factor", 0);
}

static void read_yarn(const config *from, field block, rope_spec *spec) {
    reader *in = from->in;
    rope_scaling *scaling = &spec->scaling;
    if (!json_has(block.value, "factor"))
        required(in, block, "factor");
    read_stretch(from, block, spec);
    scaling->beta_fast = take_number(in, field_in(block, "beta_fast"), "beta_fast", 0);
    scaling->beta_slow = take_number(in, field_in(block, "beta_slow"), "beta_slow", 0);
    scaling->no_truncate = !take_bool(in, field_in(block, "truncate"), "no_truncate", true);
    scaling->mscale_all_dim =
        take_number(in, field_in(block, "mscale_all_dim"), "mscale_all_dim", 0);
    if (scaling->mscale_all_dim > 0)
        scaling->mscale = take_number(in, field_in(block, "mscale"), "mscale", 0);
}

/* PhiMoE states its gain for each of the two tables. */
static void read_phimoe_gain(reader *in, field block, rope_spec *spec) {
    const field longer = required(in, block, "long_mscale");
    spec->attention_factor =
        take_positive(in, required(in, block, "short_mscale"), "attention_factor", 0);
    if (take_positive(in, longer, NULL, 0) != spec->attention_factor &&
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
    take_list(in, required(in, block, "short_factor"), "short_factor", &rope->short_factor);
    take_list(in, required(in, block, "long_factor"), "long_factor", &rope->long_factor);
    if (config_reads(from, "short_mscale"))
        read_phimoe_gain(in, block, &rope->spec);
}

static void read_scaling(const config *from, field block, model_rope *rope) {
    reader *in = from->in;
    rope_scaling *scaling = &rope->spec.scaling;
    const field alpha = field_in(block, "alpha");
    scaling->type = read_scheme(from, block);
    if (scaling->type == ROPE_SCALING_DYNAMIC && json_number(alpha.value) > 0 &&
        ((from->traits & ALPHA_IS_NTK) || !from->known))
        scaling->type = ROPE_SCALING_NTK;
    switch (scaling->type) {
    case ROPE_SCALING_NTK:
        scaling->factor = take_positive(in, alpha, "factor", 1);
        break;
    case ROPE_SCALING_YARN:
        read_yarn(from, block, &rope->spec);
        break;
    case ROPE_SCALING_LONGROPE:
        read_longrope(from, block, rope);
        break;
    case ROPE_SCALING_PROPORTIONAL:
        scaling->factor = take_positive(in, field_in(block, "factor"), "factor", 1);
        break;
    case ROPE_SCALING_DEFAULT:
        break;
    default:
        scaling->factor = take_positive(in, required(in, block, "factor"), "factor", 1);
    }
    if (scaling->type == ROPE_SCALING_DYNAMIC)
        scaling->original_max_position =
            take_int(in, config_length(from), "original_max_position", 1, INT32_MAX, 0);
    if (scaling->type == ROPE_SCALING_LLAMA3) {
        read_trained_length(from, block, &rope->spec);
        scaling->low_freq_factor =
            take_positive(in, required(in, block, "low_freq_factor"), "low_freq_factor", 1);
        scaling->high_freq_factor =
            take_positive(in, required(in, block, "high_freq_factor"), "high_freq_factor", 4);
    }
}

static void read_qwen_steps(const config *from, rope_scaling *scaling) {
    if (!take_bool(from->in, config_special(from, "use_dynamic_ntk"), NULL, false))
        return;
    take(from->in, config_value(from, "use_dynamic_ntk"), "type");
    const field length = required(from->in, from->text, "seq_length");
    *scaling = (rope_scaling){.type = ROPE_SCALING_QWEN_DYNAMIC};
    scaling->original_max_position =
        take_int(from->in, length, "original_max_position", 1, INT32_MAX, 0);
}

static void read_sections(const config *from, field block, rope_spec *spec) {
    reader *in = from->in;
    const field section =
        field_or(field_in(block, "mrope_section"), field_in(from->defaults, "mrope_section"));
    if (!section.value)
        return;
    if (from->known && !config_reads(from, "mrope_section"))
        reader_refuse(in, "%s is given, but the %s family has no M-RoPE; correct %s",
                      section.origin, json_text(from->type.value), from->type.origin);
    take_sections(in, section, spec);
    reader_credit(in, "mrope_interleaved", from->type.origin);
    spec->mrope_interleaved = from->known ? (from->traits & MROPE_DEALT) != 0
                                          : take_bool(in, field_in(block, "mrope_interleaved"),
                                                      "mrope_interleaved", false);
}

void config_read_frequencies(const config *from, const config_layer *layer, field block,
                             model_rope *rope) {
    read_base(from, layer, block, &rope->spec);
    read_scaling(from, block, rope);
    read_qwen_steps(from, &rope->spec.scaling);
    if (config_reads(from, "rope_ratio"))
        read_rope_ratio(from, &rope->spec);
    read_sections(from, block, &rope->spec);
}
