#include "model/config_base.h"

static bool is_keyed(field block) {
    FOR_EACH_MEMBER (each, block.value)
        if (json_kind_of(each.value) == JSON_MAP)
            return true;
    return false;
}

/* An empty block counts as absent. */
static field block_named(const config *from, const char *key) {
    field block = config_stated(from, key);
    if (block.value && json_kind_of(block.value) != JSON_MAP)
        reader_refuse_value(from->in, block, "an object or null");
    if (!json_next(block.value, &(json_member){0}))
        block.value = NULL;
    return block;
}

field config_local_base(const config *from) {
    return field_or(field_or(config_special(from, "rope_local_base_freq"),
                             config_special(from, "local_rope_theta")),
                    config_special(from, "swa_rope_theta"));
}

void config_find_block(config *from) {
    if (config_has_trait(from, FIXED))
        return;
    const field older = block_named(from, "rope_scaling"),
                newer = block_named(from, "rope_parameters");
    const field usual = config_default(from, "rope_parameters");
    const field block = from->block = field_or(field_or(older, newer), usual);
    from->keyed_block = is_keyed(block);
    if (from->keyed_block || !block.value)
        return;

    const bool two_ropes = config_has_trait(from, TWO_ROPES);
    const bool two_unknown_ropes = !from->family.name && config_local_base(from).value;
    if (is_keyed(newer) || is_keyed(usual) || (two_ropes && !older.value) || two_unknown_ropes)
        reader_refuse(from->in,
                      "%s does not say which layers it is for; move it under the layer types in "
                      "rope_parameters",
                      block.origin);
    if (two_ropes && field_in(block, "type").value && !field_in(block, "rope_type").value)
        reader_refuse(from->in,
                      "%s has type but no rope_type, so transformers ignores it; rename the key, "
                      "or remove the block",
                      block.origin);
}

field config_layer_block(const config *from, model_rope *rope) {
    const bool two_ropes = config_has_trait(from, TWO_ROPES);
    if (!from->keyed_block && !two_ropes && !config_has_trait(from, SCALES_FULL) &&
        !config_local_base(from).value)
        return from->block;
    snprintf(rope->name, sizeof rope->name, "%s", from->layer_type);
    if (!from->keyed_block) {
        const bool scaled =
            !config_layer_is(from, "sliding_attention") || config_has_trait(from, SCALES_BOTH);
        return scaled ? from->block : (field){0};
    }
    const field own = field_in(from->block, from->layer_type);
    if (json_kind_of(own.value) != JSON_MAP && (own.value || !two_ropes))
        reader_refuse_value(from->in, own, "an object, since layers of that type exist");
    if (!take_bool(from->in, field_in(own, "truncate"), NULL, true))
        reader_refuse(from->in,
                      "%s.truncate is false, which transformers ignores there; remove it, and "
                      "give --no-truncate if your engine obeys it",
                      own.origin);
    return own;
}

static field top_level_base(const config *from) {
    const field usual = config_default(from, "rope_theta"), local = config_local_base(from);
    if (config_has_trait(from, FIXED))
        return usual;
    if (config_layer_is(from, "sliding_attention") && local.value)
        return local;
    return field_or(config_for_layer(from, "rope_theta"), usual);
}

/* Refuses a base in the file that transformers would pass over for another, unless --base settles
 * which one holds. */
static void check_overruled_bases(const config *from, field base, double value) {
    reader *in = from->in;
    const field hidden = field_in(config_stated(from, "rope_parameters"), "rope_theta");
    const field stated = field_in(from->text, "rope_theta");
    if (option_text(in->flags, "base") || from->layer_base.value) {
        take(in, hidden, NULL);
        take(in, stated, NULL);
        return;
    }
    if (from->block.value && !from->keyed_block && hidden.value &&
        json_number(hidden.value) != value)
        reader_refuse(in,
                      "%s is %s, but rope_scaling hides it and the base would be %g; merge the "
                      "two blocks",
                      hidden.origin, json_compact(hidden.value), value);
    const bool from_default_block =
        from->block.is_default && base.is_default && base.value != top_level_base(from).value;
    if (from_default_block && stated.value && json_number(stated.value) != value)
        reader_refuse(in,
                      "%s is %s, but transformers takes %s, which is %g; write out "
                      "rope_parameters, or give --base",
                      stated.origin, json_compact(stated.value), base.origin, value);
    const double usual = json_number(config_default(from, "rope_theta").value);
    if (config_has_trait(from, TWO_ROPES) && config_layer_is(from, "sliding_attention") &&
        value != usual && base.value == stated.value)
        reader_refuse(in,
                      "%s is %g, but transformers gives the sliding layers %g; key rope_parameters "
                      "by layer type, or give --base",
                      base.origin, value, usual);
}

void config_read_base(const config *from, field block, rope_spec *spec) {
    reader *in = from->in;
    const field own = field_in(block, "rope_theta");
    if (config_has_trait(from, NULL_BASE_OFF) && !own.value && json_has(block.value, "rope_theta"))
        reader_refuse(in, "%s is null, so the model has no rotation to tune", own.origin);
    const field found = field_or(field_or(top_level_base(from), own), from->layer_base);
    const field base = field_or(from->layer_base, field_or(own, reader_needed(in, found, "base")));
    spec->base = take_positive(in, base, "base", 10000);
    check_overruled_bases(from, base, spec->base);
}
