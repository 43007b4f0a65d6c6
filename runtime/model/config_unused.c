/* config_keys.json lists the harmless keys by subject, as patterns for reader_refuse_unused. It
 * also lists restatements: for a quantity, the keys that may go unused if they hold its value. */
#include "model/config_unused.h"

#include "base/text.h"
#include "model/config_base.h"
#include "model/config_layers.h"
#include "model/patterns.h"

#include <math.h>
#include <string.h>

static const unsigned char table_text[] = {
#include "config_keys.inc"
};

static json *new_table(void) {
    return json_parse((const char *)table_text, sizeof table_text, "", &(failure){0});
}

/* Takes each value in `copy` that `original` has too, under the same keys. */
static void take_copies(reader *in, json *copy, const json *original) {
    FOR_EACH_MEMBER (each, copy) {
        const json *counterpart = json_get(original, each.key);
        if (json_kind_of(each.value) == JSON_MAP)
            take_copies(in, each.value, counterpart);
        else if (counterpart && json_equal(each.value, counterpart))
            take(in, (field){.value = each.value}, NULL);
    }
}

static bool restates(const char *quantity, const json *value, const rope_spec *spec, int layers) {
    const double given = json_number_or_bool(value);
    if (strcmp(quantity, "rotary_share") == 0)
        return floor(given * spec->head_dim) == spec->rotary_dim;
    const struct {
        const char *name;
        double value;
    } quantities[] = {{"hidden_size", (double)spec->q_heads * spec->head_dim},
                      {"q_heads", spec->q_heads},
                      {"kv_heads", spec->kv_heads},
                      {"head_dim", spec->head_dim},
                      {"rotary_dim", spec->rotary_dim},
                      {"base", spec->base},
                      {"layers", layers},
                      {"max_position", spec->max_position},
                      {"original_max_position", spec->scaling.original_max_position},
                      {"interleaved", spec->layout == ROPE_INTERLEAVED},
                      {"mrope_interleaved", spec->mrope_interleaved}};
    for (int i = 0; i < COUNT_OF(quantities); i++)
        if (strcmp(quantity, quantities[i].name) == 0)
            return given == quantities[i].value;
    return false;
}

static void take_restatements(reader *in, field map, const json *restatements) {
    const model *read = in->into;
    FOR_EACH_MEMBER (quantity, restatements) {
        FOR_EACH_WORD (key, json_text(quantity.value)) {
            const field given = field_in(map, key.text);
            for (int i = 0; given.value && i < read->rope_count; i++)
                if (restates(quantity.key, given.value, &read->ropes[i].spec, read->layer_count))
                    take(in, given, NULL);
        }
    }
}

/* For the text model's keys, or those of a config round it or beside it. */
static void take_agreeing_keys(const config *from, field map, const json *restatements) {
    reader *in = from->in;
    if (map.value && map.value != from->text.value) {
        take_copies(in, map.value, from->text.value);
        /* In a wrapper these describe the projector. */
        take(in, field_in(map, "hidden_size"), NULL);
        take(in, field_in(map, "scale_factor"), NULL);
        take(in, field_in(map, "window_size"), NULL);
    }
    take_restatements(in, map, restatements);
    FOR_EACH_WORD (key, "rope_scaling rope_parameters") {
        const field block = field_in(map, key.text);
        take_restatements(in, block, restatements);
        if (block.value != from->block.value)
            take_copies(in, block.value, from->block.value);
    }
}

/* Files state several lengths, such as the one trained on and the tokenizer's. They can go unused
 * once the file's own context length has been read. */
static void take_other_lengths(const config *from, const json *restatements) {
    if (!config_stated(from, "max_position_embeddings").value)
        return;
    FOR_EACH_WORD (key, json_text_at(restatements, "max_position"))
        take(from->in, field_in(from->text, key.text), NULL);
}

static void take_keys_of_absent_layers(const config *from, const json *layer_types) {
    reader *in = from->in;
    FOR_EACH_WORD (type, ROTATING_LAYER_TYPES)
        if (!json_has(layer_types, type.text))
            take(in, field_in(from->block, type.text), NULL);
    if (!config_has_trait(from, TWO_ROPES))
        return;
    if (!json_has(layer_types, "sliding_attention"))
        take(in, config_local_base(from), NULL);
    if (!json_has(layer_types, "full_attention")) {
        take(in, config_stated(from, "rope_theta"), NULL);
        take(in, config_stated(from, "rope_scaling"), NULL);
    }
}

/* Families differ in what they do in full and in sliding layers: some rotate only one kind. So an
 * unknown family's window is understood only if it is off or the file says which layers have it,
 * and a mix of types only if the file gives each its rotation. */
static void judge_unknown_windows(const config *from, const json *layer_types) {
    const field types = config_stated(from, "layer_types");
    const json *used = config_stated(from, "use_sliding_window").value;
    if (types.value || (used && !json_true(used)))
        take(from->in, config_stated(from, "sliding_window"), NULL);
    const bool windowed =
        json_has(layer_types, "sliding_attention") || json_has(layer_types, "chunked_attention");
    const bool one_rope = strcmp(from->in->into->ropes[0].name, "default") == 0;
    if (one_rope && windowed && json_has(layer_types, "full_attention"))
        take_back(from->in, types);
}

static void add_patterns(char **patterns, const json *subjects) {
    FOR_EACH_MEMBER (subject, subjects)
        FOR_EACH_ITEM (line, subject.value)
            text_append(patterns, " %s", json_text(line));
}

void config_check_unused(const config *from, field root, const json *layer_types) {
    reader *in = from->in;
    if (in->failed || !in->into->rope_count)
        return;
    AUTO_JSON json *table = new_table();
    const json *restatements = json_get(table, "restatements");
    take_agreeing_keys(from, from->text, restatements);
    take_agreeing_keys(from, root, restatements);
    FOR_EACH_WORD (key, "thinker_config vlm_config text_config encoder")
        take_agreeing_keys(from, field_in(root, key.text), restatements);
    take_agreeing_keys(from, field_in(field_in(root, "encoder"), "text_config"), restatements);
    take_other_lengths(from, restatements);
    take_keys_of_absent_layers(from, layer_types);
    if (!from->family.name)
        judge_unknown_windows(from, layer_types);

    AUTO_FREE char *harmless = text_format("%s", json_text_at(from->family.row, "harmless"));
    add_patterns(&harmless, json_get(table, "harmless"));
    if (from->family.name)
        add_patterns(&harmless, json_get(table, "harmless_in_known_families"));
    reader_refuse_unused(in, root, harmless);
}

void config_check_attention_keys(config *from) {
    reader *in = from->in;
    AUTO_JSON json *table = new_table();
    const json *lists = json_get(table, "attention");
    AUTO_FREE char *suspect = text_format("%s", "");
    AUTO_FREE char *left = text_format("%s", "");
    AUTO_FREE char *harmless = text_format("%s", json_text_at(from->family.attention, "harmless"));
    add_patterns(&suspect, json_get(lists, "suspect"));
    add_patterns(&left, json_get(lists, "left_to_engine"));
    add_patterns(&harmless, json_get(lists, "harmless"));
    const attention_keys keys = {suspect, left, harmless};
    reader_check_attention_keys(in, from->text, &keys);
    reader_check_attention_keys(in, from->block, &(attention_keys){"", left, harmless});
    reader_check_attention_keys(in, field_in(from->text, "attn_config"), &keys);
    for (int layer = 0; layer < in->into->layer_count && !in->failed; layer++) {
        config_enter_layer(from, layer, in->into->layer_count);
        if (from->layer_keys.value)
            reader_check_attention_keys(in, from->layer_keys, &keys);
    }
    FOR_EACH_MEMBER (usual, json_get(from->family.attention, "defaults"))
        if (patterns_match(left, usual.key) && !json_has(from->text.value, usual.key))
            json_set(in->into->left_to_engine, usual.key, json_share(usual.value));
}
