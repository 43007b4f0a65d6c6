#include "model/gguf.h"

#include "base/text.h"
#include "lib/frequencies.h"
#include "model/architectures.h"
#include "model/gguf_file.h"

#include <math.h>
#include <string.h>

typedef struct {
    reader *in;
    field all, name; /* every key, and general.architecture */
    unsigned traits;
    int period, layers;
} gguf;

/* One of the architecture's keys. */
static field key(const gguf *from, const char *suffix) {
    char full[sizeof from->all.origin];
    snprintf(full, sizeof full, "%s.%s", json_text(from->name.value), suffix);
    return field_in(from->all, full);
}

/* A key that holds one value for all layers, or a list. */
static field layer_key(const gguf *from, const char *suffix, int layer) {
    const field given = key(from, suffix);
    return json_kind_of(given.value) == JSON_LIST ? take_layer_entry(from->in, given, layer)
                                                  : given;
}

/* Whether this is one of the many layers of its period, rather than the one. */
static bool is_ordinary(const gguf *from, int layer) {
    const char *suffix = from->traits & ARCH_OTHERS_LINEAR ? "full_attention_interval"
                                                           : "attention.sliding_window_pattern";
    const field pattern = layer_key(from, suffix, layer);
    if (json_kind_of(key(from, suffix).value) == JSON_LIST)
        return take_bool(from->in, pattern, NULL, false);
    const int period = take_int(from->in, pattern, NULL, 0, INT32_MAX, from->period);
    return !period || (layer + !(from->traits & ARCH_PERIOD_FIRST)) % period;
}

static bool has_period(const gguf *from) {
    const double window = json_number(key(from, "attention.sliding_window").value);
    if (((from->traits & ARCH_IF_WINDOW) && !(window > 0)) ||
        ((from->traits & ARCH_UNLESS_WINDOW_0) && window == 0))
        return false;
    return from->period && (!(from->traits & ARCH_IF_64_LAYERS) || from->layers == 64);
}

static bool rotates(const gguf *from, int layer) {
    const field stated = layer_key(from, "attention.rope_pattern", layer);
    if (stated.value)
        return take_bool(from->in, stated, NULL, true);
    if (!has_period(from) || (from->traits & ARCH_TWO_ROPES))
        return true;
    return is_ordinary(from, layer) == ((from->traits & ARCH_OTHERS_ONLY) != 0);
}

/* False for a layer with no heads, which has no attention. */
static bool read_heads(const gguf *from, int layer, bool slides, rope_spec *spec) {
    reader *in = from->in;
    const field heads = layer_key(from, "attention.head_count", layer);
    const bool listed = json_length(key(from, "attention.head_count").value);
    spec->q_heads =
        take_int(in, reader_required(in, heads), "q_heads", !listed, MODEL_MAX_HEADS, 0);
    reader_credit(in, "kv_heads", "as many as query heads");
    spec->kv_heads = take_int(in, layer_key(from, "attention.head_count_kv", layer), "kv_heads", 0,
                              MODEL_MAX_HEADS, spec->q_heads);
    if (!spec->q_heads || !spec->kv_heads)
        return false;
    field width =
        field_or(key(from, "attention.key_length_mla"), key(from, "attention.key_length"));
    if (slides)
        width = field_or(key(from, "attention.key_length_swa"), width);
    spec->head_dim = take_head_dim(in, width, key(from, "embedding_length"), heads);
    spec->max_position = take_int(in, key(from, "context_length"), "max_position", 1, INT32_MAX, 0);
    return true;
}

static void read_slice(const gguf *from, bool slides, model_rope *rope) {
    reader *in = from->in;
    rope_spec *spec = &rope->spec;
    field width = key(from, "rope.dimension_count");
    if (slides)
        width = field_or(key(from, "rope.dimension_count_swa"), width);
    reader_credit(in, "rotary_dim", "the whole head");
    spec->rotary_dim = take_int(in, width, "rotary_dim", 1, READER_MAX_WIDTH, spec->head_dim);
    rope->shared_key = from->traits & ARCH_MLA;
    if (rope->shared_key && reader_required(in, width).value && spec->rotary_dim < spec->head_dim) {
        spec->rotary_offset = spec->head_dim - spec->rotary_dim;
        reader_credit(in, "rotary_offset", "MLA: the end of the head");
    }
}

static void read_layout(const gguf *from, rope_spec *spec) {
    reader *in = from->in;
    const field sections = key(from, "rope.dimension_sections");
    const field order = key(from, "rope.section_order");
    take(in, from->name, "layout");
    spec->layout = from->traits & ARCH_INTERLEAVED ? ROPE_INTERLEAVED : ROPE_HALF;
    if (!(from->traits & ARCH_MROPE) &&
        !((from->traits & ARCH_MAY_MROPE) && json_number(json_at(sections.value, 1)) > 0))
        return;
    take_sections(in, reader_required(in, sections), spec);
    spec->layout = ROPE_HALF;
    spec->mrope_interleaved = (from->traits & ARCH_DEALT) != 0;
    take(in, from->name, "mrope_interleaved");
    if (strcmp(take_text(in, order, NULL, "tyxz"), "tyxz") != 0)
        reader_refuse_value(in, order, "tyxz, the only order that is covered");
}

static void read_trained_length(const gguf *from, rope_spec *spec) {
    const field length =
        field_or(key(from, "rope.scaling.original_context_length"), key(from, "context_length"));
    spec->scaling.original_max_position =
        take_int(from->in, length, "original_max_position", 1, INT32_MAX, 0);
}

/* Converters fill yarn_attn_factor from either of two config keys. One is the final gain, the other
 * is ignored by transformers, and llama.cpp ignores both. */
static void check_stated_gain(const gguf *from, const rope_spec *spec) {
    const field stated = key(from, "rope.scaling.yarn_attn_factor");
    const double usual = rope_gain(spec), gain = take_positive(from->in, stated, NULL, usual);
    if (fabs(gain - usual) > 1e-4 * usual && !option_text(from->in->flags, "attention-factor"))
        reader_refuse(
            from->in,
            "%s is %.8g, but llama.cpp uses a gain of %.8g; choose with --attention-factor",
            stated.origin, gain, usual);
}

static void read_yarn(const gguf *from, rope_spec *spec) {
    reader *in = from->in;
    rope_scaling *scaling = &spec->scaling;
    read_trained_length(from, spec);
    scaling->beta_fast = take_number(in, key(from, "rope.scaling.yarn_beta_fast"), "beta_fast", 0);
    scaling->beta_slow = take_number(in, key(from, "rope.scaling.yarn_beta_slow"), "beta_slow", 0);
    take(in, from->name, "no_truncate");
    scaling->no_truncate = !take_bool(in, key(from, "rope.scaling.yarn_truncate"), "no_truncate",
                                      !(from->traits & ARCH_NO_TRUNCATE));
    if (scaling->no_truncate)
        reader_note(in, "The model does not round the ends of YaRN's ramp; llama.cpp does.");
    const field multiplier = key(from, "rope.scaling.yarn_log_multiplier");
    scaling->mscale_all_dim = take_number(in, multiplier, "mscale_all_dim", 0) *
                              (from->traits & ARCH_TENTH_MSCALE ? 10 : 1);
    if (scaling->mscale_all_dim > 0)
        scaling->mscale = from->traits & ARCH_EQUAL_MSCALE ? scaling->mscale_all_dim : 1;
    take(in, from->name, "mscale");
    const field mix = key(from, "rope.scaling.yarn_ext_factor");
    take(in, mix, NULL);
    if (mix.value && fabs(json_number(mix.value)) != 1)
        reader_refuse_value(in, mix, "1, the only value that is covered");
    if (!in->failed)
        check_stated_gain(from, spec);
}

static void read_longrope(const gguf *from, model_rope *rope) {
    reader *in = from->in;
    rope_spec *spec = &rope->spec;
    const field shorter = reader_required(in, field_in(from->all, GGUF_SHORT_FACTORS));
    const field longer = reader_required(in, field_in(from->all, GGUF_LONG_FACTORS));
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
    const field tensor = field_in(from->all, GGUF_DIVISORS);
    pair_list *divisors = &rope->divisors;
    if (from->traits & ARCH_NEEDS_DIVISORS)
        reader_required(from->in, tensor);
    take_list(from->in, tensor, "divisors", divisors);
    int turning = 0, resting = 0;
    while (turning < divisors->count && divisors->values[turning] == 1)
        turning++;
    for (int i = turning; i < divisors->count; i++)
        resting += divisors->values[i] > 1e29;
    if (turning && resting && turning + resting == divisors->count &&
        2 * divisors->count == rope->spec.rotary_dim &&
        rope->spec.scaling.type <= ROPE_SCALING_LINEAR) {
        rope->spec.scaling.type = ROPE_SCALING_PROPORTIONAL;
        rope->spec.scaling.turning_pairs = turning;
        divisors->count = 0;
        take(from->in, tensor, "type");
        take(from->in, tensor, "turning_pairs");
    }
}

static void read_scaling(const gguf *from, model_rope *rope) {
    reader *in = from->in;
    rope_spec *spec = &rope->spec;
    const field type = key(from, "rope.scaling.type");
    const field factor = field_or(key(from, "rope.scaling.factor"), key(from, "rope.scale_linear"));
    take(in, factor, "type");
    const char *name = take_text(in, type, "type", "linear");
    if (!text_among(name, "none linear yarn longrope"))
        reader_refuse_value(in, type, "one of none linear yarn longrope");
    const bool scaled = text_among(name, "linear yarn");
    spec->scaling.factor = scaled ? rope_or(take_number(in, factor, "factor", 1), 1) : 1;
    if (strcmp(name, "longrope") == 0 || json_has(from->all.value, GGUF_LONG_FACTORS) ||
        json_has(from->all.value, GGUF_SHORT_FACTORS)) {
        read_longrope(from, rope);
    } else if (strcmp(name, "yarn") == 0) {
        spec->scaling.type = ROPE_SCALING_YARN;
        read_yarn(from, spec);
    } else if (spec->scaling.factor != 1) {
        spec->scaling.type = ROPE_SCALING_LINEAR;
    }
    read_divisors(from, rope);
    /* Unlike a config's attention_factor, this multiplies the scheme's gain. */
    const double gain =
        take_positive(in, key(from, "rope.scaling.attn_factor"), "attention_factor", 0);
    spec->attention_factor = in->failed ? 0 : gain * rope_gain(spec);
}

static double read_alibi(const gguf *from) {
    const bool usual =
        (from->traits & ARCH_ALIBI) || ((from->traits & ARCH_ALIBI_AT_40) && from->layers == 40);
    const field stated = key(from, "attention.max_alibi_bias");
    take(from->in, from->name, "alibi_max_bias");
    const double bias = take_number(from->in, stated, "alibi_max_bias", usual ? 8 : 0);
    if (usual && bias == 0)
        reader_refuse(from->in, "%s is 0, so the model has no ALiBi and no rotation to tune",
                      stated.origin);
    return bias;
}

static bool read_layer(const gguf *from, int layer, model_rope *rope) {
    reader *in = from->in;
    const bool two = (from->traits & ARCH_TWO_ROPES) && has_period(from);
    const bool slides = two && is_ordinary(from, layer);
    if (two)
        snprintf(rope->name, sizeof rope->name, slides ? "sliding_attention" : "full_attention");
    if (!rotates(from, layer) || !read_heads(from, layer, slides, &rope->spec))
        return false;
    rope->spec.alibi_max_bias = read_alibi(from);
    if (rope_is_alibi(&rope->spec))
        return true;
    read_slice(from, slides, rope);
    read_layout(from, &rope->spec);
    field base = key(from, slides ? "rope.freq_base_swa" : "rope.freq_base");
    if (from->traits & ARCH_SAME_BASE)
        base = field_or(base, key(from, "rope.freq_base"));
    rope->spec.base = take_positive(in, base, "base", 10000);
    if (!slides)
        read_scaling(from, rope);
    return true;
}

static void find_architecture(gguf *from) {
    reader *in = from->in;
    from->name = reader_required(in, field_in(from->all, "general.architecture"));
    const architecture *known = architecture_find(take_text(in, from->name, NULL, ""));
    if (!known)
        reader_need_layout(in, from->name);
    else if (known->refusal)
        reader_refuse_family(in, from->name, known->refusal);
    from->traits = known ? known->traits : ARCH_MAY_MROPE;
    from->period = known ? known->period : 0;
    if (!known && key(from, "attention.kv_lora_rank").value)
        from->traits |= ARCH_MLA;
    const field finetuned = key(from, "rope.scaling.finetuned");
    if (!take_bool(in, finetuned, NULL, true) && (from->traits & ARCH_FINETUNED_SWITCH))
        reader_refuse(in, "%s is false, so the model has no rotation to tune", finetuned.origin);
}

void gguf_read(reader *in) {
    gguf from = {.in = in, .all = {.value = gguf_load(in)}};
    find_architecture(&from);
    reader_name_model(in, json_text(json_get(from.all.value, "general.name")),
                      json_text(from.name.value));
    from.layers = take_int(in, key(&from, "block_count"), NULL, 1, MODEL_MAX_LAYERS, 1);
    from.layers -= take_int(in, key(&from, "nextn_predict_layers"), NULL, 0, from.layers - 1, 0);
    for (int layer = 0; layer < from.layers && !in->failed; layer++) {
        model_rope rope = {.name = "default"};
        reader_add_layer(in, read_layer(&from, layer, &rope) ? &rope : NULL);
    }
    reader_list_unused(in, from.all);
    json_free(from.all.value);
}
