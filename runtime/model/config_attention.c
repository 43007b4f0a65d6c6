#include "model/config_attention.h"

#include "base/text.h"
#include "model/config_heads.h"
#include "model/config_layers.h"
#include "model/config_unused.h"

#include <math.h>
#include <string.h>

static const char *rule(const config *from, const char *name) {
    return json_text_at(from->family.attention, name);
}

/* Takes a key that is not read, if it only repeats what is known. */
static void confirm(const config *from, const char *key, double known) {
    const field given = field_in(from->text, key);
    const bool is_bool = json_kind_of(given.value) == JSON_BOOL;
    if ((is_bool ? json_true(given.value) : json_number(given.value)) == known)
        take(from->in, given, NULL);
}

static void read_heads(const config *from, model_attention *attention) {
    reader *in = from->in;
    model_rope rope = {0};
    config_read_heads(from, &rope.spec);
    field values =
        config_reads(from, "v_head_dim") ? config_nullable(from, "v_head_dim") : (field){0};
    int value_dim = 0;
    if (config_is_latent(from)) {
        config_read_latent_width(from, &rope);
        attention->latent_dim =
            take_int(in, config_value(from, "kv_lora_rank"), "latent_dim", 1, READER_MAX_WIDTH, 0);
        if (!values.value && *rule(from, "values")) {
            value_dim =
                take_int(in, config_value(from, "hidden_size"), NULL, 1, READER_MAX_WIDTH, 1) /
                rope.spec.q_heads;
            reader_credit(in, "value_dim", rule(from, "values"));
        } else {
            values = reader_needed(in, values, "value-dim");
        }
    }
    reader_copy_heads(&rope, attention);
    rope_attention_spec *spec = &attention->spec;
    spec->value_dim = take_int(in, values, "value_dim", 1, READER_MAX_WIDTH, value_dim);
    if (!values.value)
        confirm(from, "v_head_dim", spec->head_dim);
}

static void read_scale(const config *from, rope_attention_spec *spec) {
    reader *in = from->in;
    const double width =
        take_positive(in, config_special(from, "query_pre_attn_scalar"), "scale", 0);
    const json *fixed = json_get(from->family.attention, "scale");
    const json *share = json_get(from->family.attention, "scale_width_share");
    if (width > 0)
        spec->scale = 1 / sqrt(width);
    else if (fixed)
        spec->scale = json_number(fixed);
    else if (share)
        spec->scale = 1 / sqrt(spec->head_dim * json_number(share));
    if (fixed || share)
        take(in, from->type, "scale");
    spec->scale =
        take_positive(in, config_special(from, "attention_multiplier"), "scale", spec->scale);
    if (spec->scale == 0)
        confirm(from, "query_pre_attn_scalar", spec->head_dim);
}

static bool read_bidirectional(const config *from) {
    reader *in = from->in;
    const field both_ways = config_special(from, "use_bidirectional_attention");
    if (both_ways.value)
        return take_bool(in, both_ways, "bidirectional", false);
    take(in, from->type, "bidirectional");
    if (config_reads(from, "is_decoder"))
        return !take_bool(in, config_value(from, "is_decoder"), "bidirectional", false);
    const bool is_image_model = config_reads(from, "axes_dims") || config_has_trait(from, WAN_AXES);
    return is_image_model || from->attends_across ||
           json_true(json_get(from->family.attention, "bidirectional"));
}

/* For a file that does not list its layer_types. */
static bool slides_by_rule(const config *from, bool rotates) {
    const char *slides = rule(from, "slides");
    const size_t letters = strspn(slides, "LG");
    if (letters)
        return slides[from->layer % letters] == 'L';
    const int bound =
        take_int(from->in, config_special(from, "max_window_layers"), NULL, 0, INT32_MAX, 0);
    if (text_among(slides, "all from_max_window_layers"))
        return from->layer >= bound;
    if (text_among(slides, "even_below_max_window_layers"))
        return from->layer % 2 == 0 && from->layer < bound;
    if (text_among(slides, "unrotated"))
        return !rotates;
    if (text_among(slides, "as_listed"))
        reader_refuse_value(from->in, config_stated(from, "layer_types"),
                            "given: save the config with transformers 5");
    return config_layer_is(from, "sliding_attention");
}

/* The family's window as the file states it, which is absent if it is turned off. */
static field stated_window(const config *from) {
    reader *in = from->in;
    const field window = config_nullable(from, "sliding_window");
    const bool has_window = *rule(from, "slides");
    const field in_use = has_window ? config_special(from, "use_sliding_window")
                                    : config_stated(from, "use_sliding_window");
    const bool is_off = !take_bool(in, in_use, NULL, true);
    if (has_window || is_off)
        take(in, window, NULL);
    if (!has_window || is_off)
        return (field){0};
    const int period = json_length(window.value); /* Mistral's params.json repeats a list */
    return period ? field_at(window, from->layer % period) : window;
}

static void read_window(const config *from, bool rotates, model_attention *attention) {
    reader *in = from->in;
    const field window = stated_window(from);
    const field listed = field_at(config_stated(from, "layer_types"), from->layer);
    const bool slides = listed.value
                            ? text_among(from->layer_type, "sliding_attention hybrid_sliding")
                            : slides_by_rule(from, rotates);
    if (listed.value && slides && !window.value && !option_text(in->flags, "window"))
        reader_refuse(in, "%s is %s, but the model has no window; " USE_ATTENTION_FLAGS,
                      listed.origin, from->layer_type);
    if (!slides && window.value && text_among(rule(from, "slides"), "all"))
        reader_refuse(
            in, "%s is %s, but transformers gives every layer the window; " USE_ATTENTION_FLAGS,
            listed.origin, from->layer_type);
    attention->sinks = text_among(rule(from, "sinks"), slides ? "all sliding" : "all");
    take(in, from->type, "sinks");

    int size = take_int(in, window, "window", 1, INT32_MAX - 1, 0);
    confirm(from, "sliding_window_size", size);
    if (json_true(json_get(from->family.attention, "window_spans_both_sides")) ||
        json_true(config_special(from, "use_bidirectional_attention").value)) {
        size /= 2;
        confirm(from, "sliding_window", size);
    }
    /* Bidirectional models count the cells on one side, without the token's own. */
    if (slides && window.value)
        attention->spec.window = size + attention->bidirectional;
}

static void check_layer_type(const config *from) {
    const field chunk = config_reads(from, "attention_chunk_size")
                            ? config_nullable(from, "attention_chunk_size")
                            : (field){0};
    if (chunk.value)
        reader_refuse(from->in, "%s is %.40s, and no window expresses chunks; " USE_ATTENTION_FLAGS,
                      chunk.origin, json_compact(chunk.value));
    if (strstr(from->layer_type, "sparse") || config_layer_is(from, "chunked_attention"))
        reader_refuse(from->in,
                      "layer %d is of type %s, which is not covered; " USE_ATTENTION_FLAGS,
                      from->layer, from->layer_type);
}

static void read_layer(const config *from, bool rotates) {
    model_attention attention = {0};
    check_layer_type(from);
    read_heads(from, &attention);
    read_scale(from, &attention.spec);
    if (config_reads(from, "attn_logit_softcapping"))
        attention.spec.softcap =
            take_positive(from->in, config_nullable(from, "attn_logit_softcapping"), "softcap", 0);
    attention.bidirectional = read_bidirectional(from);
    confirm(from, "causal", !attention.bidirectional);
    confirm(from, "is_causal", !attention.bidirectional);
    read_window(from, rotates, &attention);
    reader_add_attention(from->in, from->layer, &attention);
}

void config_read_attention(const config *read) {
    reader in = reader_for_attention(read->in, read->type, rule(read, "refusal"));
    config from = *read;
    from.in = &in;
    json_member each = {0};
    while (json_next(json_get(from.family.attention, "defaults"), &each))
        json_set(from.defaults.value, each.key, json_share(each.value));

    for (int layer = 0; layer < in.into->layer_count && !in.failed; layer++) {
        const bool rotates = config_enter_layer(&from, layer, in.into->layer_count);
        if (from.attends)
            read_layer(&from, rotates);
    }
    config_check_attention_keys(&from);
    reader_close(&in);
}
