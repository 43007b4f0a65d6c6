#include "model/gguf_layers.h"

static int count_of(const gguf *from, const char *key, int most) {
    return take_int(from->in, gguf_key(from, key), NULL, 0, most, 0);
}

static bool layers_differ(const gguf *from) {
    if (gguf_is(from, ARCH_IF_WINDOW | ARCH_UNLESS_WINDOW_0)) {
        const field window = gguf_key(from, "attention.sliding_window");
        return take_int(from->in, window, NULL, 0, INT32_MAX, !gguf_is(from, ARCH_IF_WINDOW)) > 0;
    }
    return gguf_is(from, ARCH_IF_64_LAYERS) ? from->layers == 64 : from->rules.period != 0;
}

void gguf_count_layers(gguf *from) {
    reader *in = from->in;
    const field blocks = gguf_key(from, "block_count");
    if (from->rules.period)
        reader_required(in, blocks);
    from->layers = take_int(in, blocks, NULL, 1, MODEL_MAX_LAYERS, 1);
    /* Layers that predict further tokens are left out, unless the file holds no others. */
    const int further = count_of(from, "nextn_predict_layers", from->layers);
    if (further < from->layers)
        from->layers -= further;
    if (gguf_is(from, ARCH_DECISION_HEAD))
        from->layers -= count_of(from, "decision.block_count", from->layers - 1);

    if (gguf_is(from, ARCH_FINETUNED_SWITCH)) {
        const field finetuned = gguf_key(from, "rope.scaling.finetuned");
        if (!take_bool(in, finetuned, NULL, true))
            reader_refuse(in, "%s is false, so the model has no rotation to tune",
                          finetuned.origin);
    }
    if (gguf_is(from, ARCH_ROTATES_AT_32) && from->layers == 40)
        from->rules.traits |= ARCH_ALIBI;
    else if (gguf_is(from, ARCH_ROTATES_AT_32) && from->layers != 32)
        reader_refuse_value(in, blocks, "32 (RoPE) or 40 (ALiBi), or llama.cpp uses no positions");
}

/* Whether this is the one layer of its period with full attention. A period of 0 has none. */
static bool is_full(const gguf *from, int layer, int period) {
    const int place = gguf_is(from, ARCH_PERIOD_FIRST) ? layer : layer + 1;
    return period && place % period == 0;
}

static int period_in(const gguf *from, field stated) {
    if (from->rules.period == PERIOD_STATED)
        reader_required(from->in, stated);
    return take_int(from->in, stated, NULL, 0, INT32_MAX, from->rules.period);
}

bool gguf_has_sliding(const gguf *from) {
    return !gguf_is(from, ARCH_OTHERS_RECURRENT) && layers_differ(from);
}

bool gguf_slides(const gguf *from, int layer) {
    if (!gguf_has_sliding(from))
        return false;
    const char *key = "attention.sliding_window_pattern";
    const field pattern = gguf_key(from, key);
    if (json_kind_of(pattern.value) == JSON_LIST)
        return take_bool(from->in, gguf_layer_key(from, key, layer), NULL, false);
    return !is_full(from, layer, period_in(from, pattern));
}

/* Ollama marks recurrent layers with a count of 0 key heads. */
static bool lists_headless_layers(const gguf *from) {
    FOR_EACH_ITEM (count, gguf_key(from, "attention.head_count_kv").value)
        if (json_number(count) == 0)
            return true;
    return false;
}

bool gguf_is_recurrent(const gguf *from, int layer) {
    if (gguf_is_known(from) && !gguf_is(from, ARCH_OTHERS_RECURRENT))
        return false;
    const field stated = gguf_layer_key(from, "attention.recurrent_layers", layer);
    if (!gguf_is_known(from) && !stated.value)
        return false;
    const field interval = gguf_key(from, "full_attention_interval");
    if (stated.value || lists_headless_layers(from))
        return take_bool(from->in, stated, NULL, false);
    return !is_full(from, layer, period_in(from, interval));
}

bool gguf_attends_across(const gguf *from, int layer) {
    const field list = gguf_key(from, "attention.cross_attention_layers");
    if (list.value && json_kind_of(list.value) != JSON_LIST)
        reader_refuse_value(from->in, list, "a list of layers");
    FOR_EACH_ITEM (listed, list.value)
        if (json_number(listed) == layer)
            return true;
    return false;
}

bool gguf_rotates(const gguf *from, int layer) {
    const field stated = gguf_layer_key(from, "attention.rope_pattern", layer);
    if (gguf_attends_across(from, layer) || gguf_is_recurrent(from, layer))
        return false;
    if (stated.value || !gguf_has_sliding(from))
        return take_bool(from->in, stated, NULL, true);
    if (gguf_is(from, ARCH_SKIPS_FOURTH))
        return !is_full(from, layer, 4);
    if (gguf_is(from, ARCH_DENSE_ROTATE) &&
        layer < count_of(from, "leading_dense_block_count", MODEL_MAX_LAYERS))
        return true;
    return !gguf_is(from, ARCH_ONLY_SLIDING) || gguf_slides(from, layer);
}

static int read_head_dim(const gguf *from, bool slides, field heads) {
    const field plain = gguf_key_by_kind(from, "attention.key_length", slides);
    const field mla = gguf_key_by_kind(from, "attention.key_length_mla", slides);
    const field width = json_number(mla.value) == 0 || gguf_is(from, ARCH_LATENT_MLA_LENGTH)
                            ? plain
                            : field_or(mla, plain);
    const field hidden_size = gguf_key(from, "embedding_length");
    /* Where head counts differ between layers, the first layer's sets the width for all. */
    const field first = gguf_layer_key(from, "attention.head_count", 0);
    return take_head_dim(from->in, width, hidden_size,
                         json_number(first.value) > 0 ? first : heads);
}

bool gguf_read_heads(const gguf *from, int layer, bool slides, rope_spec *spec) {
    reader *in = from->in;
    const field heads =
        reader_needed(in, gguf_layer_key(from, "attention.head_count", layer), "q-heads");
    const bool listed = json_length(gguf_key(from, "attention.head_count").value);
    spec->q_heads = take_int(in, heads, "q_heads", !listed, MODEL_MAX_HEADS, 0);

    /* A single 0 is Ollama's way to leave the count out. */
    const bool unset = json_number(gguf_key(from, "attention.head_count_kv").value) == 0;
    const field kv_heads =
        unset ? (field){0} : gguf_layer_key(from, "attention.head_count_kv", layer);
    reader_credit(in, "kv_heads", "as many as query heads");
    spec->kv_heads = take_int(in, kv_heads, "kv_heads", 0, MODEL_MAX_HEADS, spec->q_heads);
    if (!spec->q_heads || !spec->kv_heads)
        return false;
    spec->head_dim = read_head_dim(from, slides, heads);
    spec->max_position =
        take_int(in, gguf_key(from, "context_length"), "max_position", 0, INT32_MAX, 0);
    return true;
}
