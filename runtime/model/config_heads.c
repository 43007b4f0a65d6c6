#include "model/config_heads.h"

#include "base/names.h"

#include <math.h>
#include <string.h>

/* Gemma 4's full attention has heads of its own, unless per_layer_config describes them. */
static bool has_global_heads(const config *from) {
    return config_reads(from, "global_head_dim") && config_layer_is(from, "full_attention") &&
           !json_has(from->text.value, "per_layer_config");
}

/* Nemotron-NAS states how many query heads share a key head. */
static int read_grouped_heads(reader *in, field group, int q_heads) {
    const int size = take_int(in, group, "kv_heads", 1, q_heads, 1);
    if (q_heads % size)
        reader_refuse_value(in, group, "a divisor of the number of query heads");
    return q_heads / size;
}

static int read_key_heads(const config *from, int q_heads) {
    reader *in = from->in;
    reader_credit(in, "kv_heads", "as many as query heads");
    if (config_special(from, "block_configs").value) {
        const field group = field_in(from->layer_keys, "n_heads_in_group");
        const bool supplied = !group.value && option_text(in->flags, "kv-heads");
        return supplied ? q_heads
                        : read_grouped_heads(in, reader_needed(in, group, "kv-heads"), q_heads);
    }
    const field shared = config_special(from, "multi_query");
    if (shared.value &&
        !take_bool(in, config_special(from, "new_decoder_architecture"), NULL, false))
        return take_bool(in, shared, "kv_heads", true) ? 1 : q_heads;

    field heads = config_nullable(from, "num_key_value_heads");
    const field grouped = config_special(from, "multi_query_attention");
    if (take_bool(in, grouped, NULL, false))
        heads = reader_needed(in, config_value(from, "multi_query_group_num"), "kv-heads");
    if (has_global_heads(from) &&
        take_bool(in, config_value(from, "attention_k_eq_v"), NULL, false))
        heads = field_or(config_stated(from, "num_global_key_value_heads"), heads);
    const int count = take_int(in, heads, "kv_heads", 1, MODEL_MAX_HEADS, q_heads);

    const json *multiple = json_get(from->family.row, "sliding_key_multiple");
    const bool multiplied = multiple && config_layer_is(from, "sliding_attention") &&
                            !config_for_sliding(from, "num_key_value_heads").value;
    return multiplied ? count * (int)json_number(multiple) : count;
}

bool config_is_latent(const config *from) {
    return config_special(from, "qk_rope_head_dim").value != NULL;
}

void config_read_heads(const config *from, rope_spec *spec) {
    reader *in = from->in;
    const field stated = config_for_layer(from, "num_attention_heads");
    const field heads =
        reader_needed(in, field_or(stated, config_default(from, "num_attention_heads")), "q-heads");
    spec->q_heads = take_int(in, heads, "q_heads", 1, MODEL_MAX_HEADS, 1);
    spec->kv_heads = read_key_heads(from, spec->q_heads);
    spec->max_position = take_int(in, config_length(from), "max_position", 1, INT32_MAX, 0);

    const field hidden_size = config_value(from, "hidden_size");
    take(in, hidden_size, NULL); /* it matters only where no width is stated */
    field width = config_nullable(from, "head_dim");
    if (config_is_latent(from)) {
        take(in, width, NULL); /* transformers overwrites it */
        take(in, config_stated(from, "kv_lora_rank"), NULL);
        return;
    }
    if (has_global_heads(from))
        width = field_or(config_value(from, "global_head_dim"), width);
    spec->head_dim = take_head_dim(in, width, hidden_size, heads);
}

static double take_share(reader *in, field share, const char *credit) {
    const double value = take_positive(in, share, credit, 1);
    if (value > 1)
        reader_refuse_value(in, share, "above 0 and at most 1");
    return fmin(value, 1);
}

static void read_partial_width(const config *from, field share, rope_spec *spec) {
    reader *in = from->in;
    const field width = config_value(from, "rotary_dim");
    const int from_share = (int)(spec->head_dim * take_share(in, share, "rotary_dim"));
    spec->rotary_dim = take_int(in, width, "rotary_dim", 1, READER_MAX_WIDTH, from_share);
    if (share.value && !share.is_default && spec->rotary_dim != from_share)
        reader_refuse(in, "%s is %d, but %s makes it %d; remove the wrong one", width.origin,
                      spec->rotary_dim, share.origin, from_share);
    if (!spec->rotary_dim)
        reader_refuse_value(in, share, "large enough to rotate one pair");
}

static void read_width(const config *from, field block, rope_spec *spec) {
    reader *in = from->in;
    const char *key = "partial_rotary_factor";
    const field share = field_or(field_in(block, key),
                                 field_or(config_for_layer(from, key), config_default(from, key)));
    spec->rotary_dim = spec->head_dim;
    reader_credit(in, "rotary_dim", json_text(json_get(in->sources, "head_dim")));
    if (spec->scaling.type == ROPE_SCALING_PROPORTIONAL) {
        const double pairs = spec->head_dim * take_share(in, share, "turning_pairs") / 2;
        spec->scaling.turning_pairs = (int)pairs;
        if (pairs < 1)
            reader_refuse_value(in, share, "large enough to rotate one pair");
    } else if (config_has_trait(from, PARTIAL)) {
        read_partial_width(from, share, spec);
    } else if (spec->scaling.type != ROPE_SCALING_DEFAULT && json_number(share.value) < 1) {
        reader_refuse_value(in, share, "1, since this family rotates whole heads");
    }
}

void config_read_latent_width(const config *from, model_rope *rope) {
    reader *in = from->in;
    rope_spec *spec = &rope->spec;
    const field plain = reader_needed(in, config_value(from, "qk_nope_head_dim"), "rotary-offset");
    spec->rotary_dim =
        take_int(in, config_value(from, "qk_rope_head_dim"), "rotary_dim", 1, READER_MAX_WIDTH, 2);
    spec->rotary_offset = take_int(in, plain, "rotary_offset", 0, READER_MAX_WIDTH, 0);
    spec->head_dim = spec->rotary_offset + spec->rotary_dim;
    reader_credit(in, "head_dim", "qk_nope_head_dim + qk_rope_head_dim");
    rope->shared_key = true;
}

static void read_layout(const config *from, model_rope *rope) {
    reader *in = from->in;
    reader_credit(in, "layout", from->type.value ? from->type.origin : "the format of the file");
    bool interleaved = config_has_trait(from, INTERLEAVED) || config_has_trait(from, DEINTERLEAVES);
    if (!from->family.name)
        interleaved = strcmp(option_text(in->flags, "layout"), layout_names[ROPE_INTERLEAVED]) == 0;
    /* DeepSeek's key, or MLX's. */
    const field chosen =
        field_or(config_special(from, "rope_interleave"), config_special(from, "rope_traditional"));
    interleaved = take_bool(in, chosen, chosen.is_default ? NULL : "layout", interleaved);
    rope->spec.layout = interleaved ? ROPE_INTERLEAVED : ROPE_HALF;
    rope->deinterleaves = interleaved && config_has_trait(from, DEINTERLEAVES);
}

/* Axial RoPE: each position axis has its own run of the head. */
static void read_axes(const config *from, model_rope *rope) {
    reader *in = from->in;
    int *dims = rope->axes_dims;
    if (config_has_trait(from, WAN_AXES)) {
        dims[1] = dims[2] = 2 * (rope->spec.head_dim / 6);
        dims[0] = rope->spec.head_dim - dims[1] - dims[2];
        rope->axis_count = 3;
        reader_credit(in, "axes_dims", "Wan's split of head_dim");
    }
    const field listed = config_special(from, "axes_dims");
    if (!listed.value)
        return;
    take(in, listed, "axes_dims");
    if (json_length(listed.value) < 1 || json_length(listed.value) > ROPE_MAX_AXES)
        reader_refuse_value(in, listed, "a list of one to four widths");
    rope->axis_count = in->failed ? 0 : json_length(listed.value);
    for (int i = 0; i < rope->axis_count; i++)
        dims[i] = take_int(in, field_at(listed, i), NULL, 0, ROPE_MAX_ROTARY_DIM, 0);
}

void config_read_slice(const config *from, field block, model_rope *rope) {
    if (config_is_latent(from))
        config_read_latent_width(from, rope);
    else
        read_width(from, block, &rope->spec);
    read_layout(from, rope);
    read_axes(from, rope);
}
