#include "model/gguf_attention.h"

#include "model/gguf_layers.h"

#include <math.h>

#define WINDOW "attention.sliding_window"

static const attention_keys keys = {
    .suspect = "*.attention.sliding_window *.attention.chunk_size *.attention.scale "
               "*.attention.output_scale *.attn_logit_softcapping *.attention.indexer.* "
               "*.attention.compress_ratios *.attention.sink_enabled",
    .left_to_engine = "*.attention.temperature_* *.attention.log_scale_* *.rope.scaling_beta "
                      "*.attention.value_scale *.attention.clamp_kqv *.attention.qk_clip",
    .harmless = "*=0 *=false clip.* v.* a.* *.vision.* *.audio.* *.sam.*"};

static bool has(const gguf *from, attention_trait trait) { return from->attention.traits & trait; }

/* Converters write 0 for a value that the model does not have. */
static field unless_zero(field given) {
    if (json_number(given.value) == 0)
        given.value = NULL;
    return given;
}

/* The hidden size over the head count, or 0. */
static int hidden_share(const gguf *from, int heads, const char *credit) {
    const field hidden_size = reader_required(from->in, gguf_key(from, "embedding_length"));
    return take_int(from->in, hidden_size, credit, heads, READER_MAX_WIDTH, 0) / heads;
}

static void read_values(const gguf *from, bool slides, model_attention *attention) {
    reader *in = from->in;
    field width = unless_zero(gguf_key_by_kind(from, "attention.value_length", slides));
    if (gguf_is(from, ARCH_MLA)) {
        attention->latent_dim = take_int(in, gguf_key(from, "attention.kv_lora_rank"), "latent_dim",
                                         0, READER_MAX_WIDTH, 0);
        /* In newer files the plain lengths are those of the absorbed form. */
        if (unless_zero(gguf_key(from, "attention.key_length_mla")).value)
            width = reader_needed(in, gguf_key(from, "attention.value_length_mla"), "value-dim");
        else if (!width.value)
            attention->spec.value_dim = hidden_share(from, attention->spec.q_heads, "value_dim");
    }
    attention->spec.value_dim =
        take_int(in, width, "value_dim", 1, READER_MAX_WIDTH, attention->spec.value_dim);
}

static void read_scale(const gguf *from, rope_attention_spec *spec) {
    reader *in = from->in;
    const char *key = from->attention.scale_key;
    if (key)
        spec->scale = take_number(in, gguf_key(from, key), "scale", 0);
    if (has(from, ATTENTION_UNSCALED | ATTENTION_MUP)) {
        spec->scale = has(from, ATTENTION_MUP) ? 1.0 / spec->head_dim : 1;
        take(in, from->name, "scale");
    }
    if (from->layers == from->attention.hidden_scale_layers) {
        spec->scale = 1 / sqrt(hidden_share(from, spec->q_heads, NULL));
        reader_credit(in, "scale", "Gemma 27B: (embedding_length / head_count)^-0.5");
    }
    gguf_confirm(from, "attention.scale", spec->scale > 0 ? spec->scale : 1 / sqrt(spec->head_dim));
    if (has(from, ATTENTION_SOFTCAP))
        spec->softcap = take_number(in, gguf_key(from, "attn_logit_softcapping"), "softcap", 0);
}

static void read_window(const gguf *from, bool slides, model_attention *attention) {
    reader *in = from->in;
    if (has(from, ATTENTION_CHUNKED) && slides)
        reader_refuse(
            in,
            "%s is %s, which attends in chunks, and no window expresses that; " USE_ATTENTION_FLAGS,
            from->name.origin, json_text(from->name.value));
    const bool if_stated = has(from, ATTENTION_ALL_SLIDE);
    if (has(from, ATTENTION_NO_WINDOW) || !(if_stated || gguf_has_sliding(from)))
        return;
    field window = unless_zero(gguf_key(from, WINDOW));
    if (!if_stated && !slides)
        return;
    if (!if_stated && !has(from, ATTENTION_OPTIONAL_WINDOW))
        window = reader_needed(in, window, "window");
    const int size = take_int(in, window, "window", 0, INT32_MAX, 0);
    if (size && attention->bidirectional != has(from, ATTENTION_SYMMETRIC))
        reader_refuse(in,
                      "%s is %d, and llama.cpp's mask for it and attention.causal is not "
                      "covered; " USE_ATTENTION_FLAGS,
                      window.origin, size);
    attention->spec.window = size && attention->bidirectional ? size / 2 + 1 : size;
}

static void read_layer(const gguf *from, int layer) {
    reader *in = from->in;
    const bool slides = gguf_slides(from, layer);
    model_rope rope = {.shared_key = gguf_is(from, ARCH_MLA)};
    if (gguf_is_recurrent(from, layer) || !gguf_read_heads(from, layer, slides, &rope.spec))
        return;
    if (rope.shared_key)
        rope.spec.rotary_dim =
            take_int(in, reader_or_flag(in, gguf_key(from, "rope.dimension_count"), "rotary-dim"),
                     NULL, 1, READER_MAX_WIDTH, 0);
    model_attention attention = {0};
    reader_copy_heads(&rope, &attention);
    read_values(from, slides, &attention);
    read_scale(from, &attention.spec);
    take(in, from->name, "sinks");
    take(in, from->name, "bidirectional");
    attention.sinks = has(from, ATTENTION_SINKS) || (slides && has(from, ATTENTION_SLIDING_SINKS));
    attention.bidirectional =
        has(from, ATTENTION_BIDIRECTIONAL) || gguf_attends_across(from, layer) ||
        !take_bool(in, gguf_key(from, "attention.causal"), "bidirectional", true);
    read_window(from, slides, &attention);
    reader_add_attention(in, layer, &attention);
}

void gguf_read_attention(const gguf *read) {
    reader in = reader_for_attention(read->in, read->name, read->attention.refusal);
    gguf from = *read;
    from.in = &in;
    if (has(&from, ATTENTION_LISTED_WINDOWS))
        from.rules.period = PERIOD_STATED;
    for (int layer = 0; layer < from.layers && !in.failed; layer++)
        read_layer(&from, layer);
    reader_check_attention_keys(&in, from.all, &keys);
    reader_close(&in);
}
