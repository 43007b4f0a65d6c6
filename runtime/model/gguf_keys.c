#include "model/gguf_keys.h"

#include "base/text.h"
#include "model/gguf_file.h"

#include <math.h>
#include <string.h>

enum { MAX_SPELLINGS = 4, MAX_SECTIONS = 4 };

/* llama.cpp's name for a key, and then those of older files and of Ollama's converter. */
static const char *const spellings[][MAX_SPELLINGS] = {
    {"attention.key_length", "attention.head_dim", "head_dim"},
    {"attention.sliding_window_pattern", "attention.layer_types"},
    {"rope.dimension_count_swa", "rope.swa.dimension_count"},
    {"rope.dimension_sections", "rope.mrope_section", "mrope_sections"},
    {"rope.freq_base", "rope.global.freq_base"},
    {"rope.freq_base_swa", "rope.local.freq_base", "rope.swa.freq_base", "rope.freq_base_local"},
    {"rope.scaling.factor", "rope.scale_linear"},
    {"rope.scaling.yarn_beta_fast", "rope.scaling.beta_fast"},
    {"rope.scaling.yarn_beta_slow", "rope.scaling.beta_slow"},
    {"rope.scaling.yarn_ext_factor", "rope.scaling.extrapolation_factor"},
};

/* Ollama writes 0, "" or an empty list for these when the model's config has no value. */
static const char blank_if_unset[] =
    "attention.key_length rope.dimension_sections rope.freq_base rope.freq_base_swa "
    "rope.scaling.factor rope.scaling.original_context_length rope.scaling.type";

/* Keys and tensors that bear on no rotation in any architecture. */
static const char harmless[] =
    /* The file, the tokenizer, and other parts than the text model. */
    "general.* tokenizer.* split.* quantize.* training.* clip.* v.* a.* mm.* s.* *.vision.* "
    "*.audio.* *.sam.* *.mm.* *_token_id *_token_index *.vocab_size* *.spatial_merge_size "
    /* Feed-forward layers and norms. */
    "*feed_forward_length *.expert* *.moe_* *.leading_dense_block_count *.dense_layers "
    "*.interleave_moe_layer_step *.decoder_sparse_step *.norm_top_k_prob *.swiglu_* xielu.* "
    "*activation* *_epsilon *.attention.group_norm_groups *.use_parallel_residual "
    "*.residual_scale *.swin_norm "
    /* Inputs and outputs. */
    "*.embedding_length* *.embedding_scale *.logit_scale *_softcapping *.pooling_type "
    "*.classifier.* *.normalize_embeddings *.dense_?_feat_* *.tensor_data_layout "
    /* Attention, after the rotation or apart from it. */
    "*.attention.causal *.attention.value_* *.attention.scale *.attention.output_scale "
    "*.attention.q_lora_rank *.attention.clamp_kqv *qk_norm *.attention.max_alibi_bias=0.0 "
    "*.rope.scaling.finetuned=true";

/* Keys whose effect a known architecture's row accounts for, or that have none there. */
static const char harmless_if_known[] =
    /* Masks, shared caches, and scalings of the scores or of the query alone. */
    "*.attention.sliding_window *.attention.sliding_window_pattern *.attention.chunk_size "
    "*.attention.shared_kv_layers *.attention.kv_source_map *.attention.kv_lora_rank* "
    "*.attention.indexer.* *.attention.compress_ratios *.attention.temperature_* "
    "*.rope.scaling_beta *.attention.sink_enabled *.attention.gating_type *.attention.qk_clip "
    "*.attention.log_scale_* "
    /* Parameters of a scaling that is not in force. */
    "*.rope.scaling.finetuned *.rope.scaling.original_context_length *.rope.scaling.type=\"none\" "
    "*.rope.scaling.factor=1.0 *.rope.scaling.attn_factor=1.0 *.rope.scaling.alpha=0.0 "
    "*.rope.swa.scaling.type *.rope.swa.scaling.factor=1.0 *.max_position_embeddings "
    /* Recurrent layers, loops, residual streams, extra embeddings and extra heads. */
    "*.ssm.* *.kda.* *.shortconv.* *.hrm.* *.hyper_connection.* *.attn_res.* *.mudd.* *.altup.* "
    "*.ple.* *deepstack* *.adapters.* *.decision.* *.router_* prism.* "
    /* Draft models. */
    "*.target_* *.block_size *.has_confidence_head lilicorr.*";

static json *parse_defaults(const char *members, const char *more, failure *why) {
    AUTO_FREE char *text = text_format("{%s%s%s}", members ? members : "",
                                       members && more ? ", " : "", more ? more : "");
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    return json_parse(text, strlen(text), "the table of architectures", why);
}

gguf gguf_open(reader *in) {
    gguf from = {.in = in, .all = {.value = gguf_load(in)}};
    from.name = reader_required(in, field_in(from.all, "general.architecture"));
    const architecture *row = architecture_find(take_text(in, from.name, NULL, ""), from.all.value);
    if (!row)
        reader_need_layout(in, from.name);
    else if (row->refusal)
        reader_refuse_family(in, from.name, row->refusal);
    else
        from.rules = *row;
    from.attention = architecture_attention(json_text(from.name.value));
    from.defaults = parse_defaults(from.rules.defaults, from.attention.defaults, in->why);
    if (!row && json_number(gguf_key(&from, "attention.kv_lora_rank").value) > 0)
        from.rules.traits = ARCH_MLA;
    return from;
}

void gguf_check_unused(const gguf *from) {
    AUTO_FREE char *patterns =
        text_format("%s %s", harmless, gguf_is_known(from) ? harmless_if_known : "");
    reader_refuse_unused(from->in, from->all, patterns);
}

void gguf_close(gguf *from) {
    json_free(from->all.value);
    json_free(from->defaults);
}

field gguf_peek(const gguf *from, const char *key) {
    if (text_among(key, GGUF_ROPE_TENSORS))
        return field_in(from->all, key);
    char full[sizeof from->all.origin];
    snprintf(full, sizeof full, "%s.%s", json_text(from->name.value), key);
    return field_in(from->all, full);
}

/* Converters differ in writing true or 1, and in padding a list with zeros. */
static double entry_of(const json *list, int index) {
    const json *entry = json_at(list, index);
    return json_kind_of(entry) == JSON_NUMBER ? json_number(entry) : json_true(entry);
}

static bool same_value(const json *a, const json *b) {
    if (json_kind_of(a) != JSON_LIST || json_kind_of(b) != JSON_LIST)
        return json_equal(a, b);
    for (int i = 0; i < json_length(a) || i < json_length(b); i++)
        if (entry_of(a, i) != entry_of(b, i))
            return false;
    return true;
}

static bool is_blank(const json *value) {
    if (json_kind_of(value) == JSON_STRING)
        return !*json_text(value);
    if (json_kind_of(value) != JSON_LIST)
        return json_number(value) == 0;
    int zeros = 0;
    while (zeros < MAX_SECTIONS && json_number(json_at(value, zeros)) == 0)
        zeros++;
    return zeros == json_length(value);
}

/* Collects the file's values under each spelling of the key, and returns how many there are. */
static int find_spellings(const gguf *from, const char *key, field found[MAX_SPELLINGS]) {
    const char *const *names = (const char *const[MAX_SPELLINGS]){key};
    for (int i = 0; i < COUNT_OF(spellings); i++)
        if (strcmp(key, spellings[i][0]) == 0)
            names = spellings[i];
    int count = 0;
    for (int i = 0; i < MAX_SPELLINGS && names[i]; i++) {
        const field given = gguf_peek(from, names[i]);
        if (text_among(key, blank_if_unset) && is_blank(given.value))
            take(from->in, given, NULL);
        else if (given.value)
            found[count++] = given;
    }
    return count;
}

static field default_of(const gguf *from, const char *key) {
    field made = gguf_peek(from, key);
    made.value = json_get(from->defaults, key);
    made.is_default = made.value != NULL;
    if (made.value)
        snprintf(made.origin, sizeof made.origin, "%s's default %s", json_text(from->name.value),
                 key);
    return made;
}

field gguf_key(const gguf *from, const char *key) {
    field found[MAX_SPELLINGS];
    const int count = find_spellings(from, key, found);
    const bool ignored = from->rules.ignored && text_among(key, from->rules.ignored);
    const field chosen = count && !ignored ? found[0] : default_of(from, key);
    for (int i = 0; i < count; i++)
        if (found[i].value == chosen.value || same_value(found[i].value, chosen.value))
            take(from->in, found[i], NULL);
    return chosen;
}

field gguf_layer_key(const gguf *from, const char *key, int layer) {
    const field given = gguf_key(from, key);
    const bool listed = json_kind_of(given.value) == JSON_LIST;
    return listed ? take_layer_entry(from->in, given, layer) : given;
}

field gguf_key_by_kind(const gguf *from, const char *key, bool slides) {
    char own_key[64];
    snprintf(own_key, sizeof own_key, "%s_swa", key);
    const field common = gguf_key(from, key);
    const bool may_slide = from->rules.period && !gguf_is(from, ARCH_OTHERS_RECURRENT);
    const field own = may_slide ? gguf_key(from, own_key) : (field){0};
    gguf_confirm(from, own_key, json_number(common.value));
    return slides && own.value ? own : common;
}

void gguf_pass_over(const gguf *from, const char *const *keys) {
    for (; *keys; keys++)
        gguf_key(from, *keys);
}

void gguf_confirm(const gguf *from, const char *key, double known) {
    field found[MAX_SPELLINGS];
    const int count = find_spellings(from, key, found);
    for (int i = 0; i < count; i++) {
        const double stated = json_number_or_bool(found[i].value);
        if (fabs(stated - known) <= 1e-6 * known) /* the file holds floats */
            take(from->in, found[i], NULL);
    }
}
