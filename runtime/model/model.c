/* Loads a model: reads its source, lays the flags over it, and checks the outcome. */
#include "model/model.h"

#include "base/memory.h"
#include "base/text.h"
#include "front/spec.h"
#include "model/attention.h"
#include "model/axial.h"
#include "model/flags.h"
#include "model/source.h"
#include "model/spec_fields.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { UNSTATED_MAX_POSITION = 8192 };

static void start_plain(model *into) {
    strcpy(into->name, "custom shape");
    into->rope_count = into->layer_count = 1;
    into->ropes[0] = (model_rope){.spec = {.head_dim = 128, .q_heads = 32, .kv_heads = 8},
                                  .name = "default",
                                  .sources = json_new_map()};
    into->attentions[0].spec = (rope_attention_spec){.head_dim = 128, .q_heads = 32, .kv_heads = 8};
}

/* The fault, and the value and origin of each field that it names. */
static bool refuse_spec(const model_rope *rope, const char *fault, const char *file, failure *why) {
    fail(why, FAILED_INPUT, "%s: %s", file, fault);
    for (const spec_field *each = spec_fields; each->name; each++) {
        const char *named = strstr(fault, each->name);
        if (!named || (named > fault && named[-1] == '_'))
            continue;
        json *value = each->kind == SPEC_LIST ? NULL : spec_value(&rope->spec, each);
        if (value)
            fail(why, FAILED_INPUT, "%s; %s is %s (%s)", why->text, each->name, json_compact(value),
                 spec_source(rope, each));
        json_free(value);
    }
    return fail(why, FAILED_INPUT, "%s; correct that, or set it with a flag", why->text);
}

/* Points the spec at the lists that its scheme uses. */
static bool attach_lists(model_rope *rope, const char *file, failure *why) {
    const int pairs = rope->spec.rotary_dim / 2;
    for (const spec_field *each = spec_fields; each->name; each++) {
        if (each->kind != SPEC_LIST || !spec_uses(&rope->spec, each))
            continue;
        const pair_list *list = spec_list(rope, each);
        if (list->count && list->count != pairs)
            return fail(
                why, FAILED_INPUT,
                "%s: %s has %d entries; it must have %d, one for each pair of rotary_dim %d", file,
                spec_source(rope, each), list->count, pairs, rope->spec.rotary_dim);
        *(const double **)spec_member(&rope->spec, each) = list->count ? list->values : NULL;
    }
    return true;
}

static bool settle(model_rope *rope, const options *flags, const char *file, failure *why) {
    if (!flags_apply(flags, rope, why))
        return false;
    rope->spec = rope_with_defaults(&rope->spec);
    if (!axial_settle(rope, file, why) || !attach_lists(rope, file, why))
        return false;
    const char *fault = rope_spec_fault(&rope->spec);
    if (fault)
        return refuse_spec(rope, fault, file, why);
    if (!rope->spec.max_position) /* only now, so that no scaling rests on a guess */
        rope->spec.max_position = UNSTATED_MAX_POSITION;
    if (rope->shared_key) {
        const rope_scaling *scaling = &rope->spec.scaling;
        const double gain = rope_yarn_gain(scaling->factor, scaling->mscale_all_dim);
        rope->softmax_scale = gain * gain / sqrt(rope->spec.head_dim);
    }
    return true;
}

model *model_load(const char *source, const options *flags, failure *why) {
    model *loaded = memory_zeroed(1, sizeof *loaded);
    loaded->unused = json_new_list();
    loaded->notes = json_new_list();
    loaded->left_to_engine = json_new_map();

    char *file = NULL;
    bool good = true;
    if (source || !flags_describe_model(flags))
        good = source_read(source, flags, loaded, &file, why);
    else
        start_plain(loaded);
    if (good && !loaded->rope_count)
        good = fail(why, FAILED_INPUT,
                    "%s: none of its layers rotates, so there is nothing to tune", file);
    loaded->family_is_known &= source != NULL;
    for (int i = 0; good && i < loaded->rope_count; i++) {
        const rope_spec *spec = &loaded->ropes[i].spec;
        const rope_layout own = spec->layout;
        good = settle(&loaded->ropes[i], flags, file ? file : "flags", why);
        loaded->layout_is_overridden |= spec->layout != own && !rope_is_alibi(spec);
    }
    if (good && loaded->rope_count > 1 && rope_is_alibi(&loaded->ropes[0].spec))
        good = fail(why, FAILED_INPUT,
                    "%s: ALiBi cannot replace several rotations; give --alibi "
                    "and --q-heads without a model",
                    file);
    good = good && attention_settle(loaded, flags, file ? file : "flags", why);
    free(file);
    if (good)
        return loaded;
    model_free(loaded);
    return NULL;
}

void model_free(model *loaded) {
    if (!loaded)
        return;
    for (int i = 0; i < loaded->rope_count; i++)
        json_free(loaded->ropes[i].sources);
    for (int i = 0; i < loaded->layer_count; i++)
        json_free(loaded->attentions[i].sources);
    json_free(loaded->unused);
    json_free(loaded->notes);
    json_free(loaded->left_to_engine);
    free(loaded);
}

bool model_layout_is_overridden(const model *loaded) {
    return loaded->family_is_known && loaded->layout_is_overridden;
}

void model_print_remarks(FILE *out, const model *loaded) {
    for (int i = 0; i < json_length(loaded->unused); i++)
        fprintf(out, "unused key: %s\n", json_text(json_at(loaded->unused, i)));
    for (int i = 0; i < json_length(loaded->notes); i++)
        fprintf(out, "note: %s\n", json_text(json_at(loaded->notes, i)));
}
