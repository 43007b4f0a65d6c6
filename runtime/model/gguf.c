#include "model/gguf.h"

#include "front/spec.h"
#include "model/gguf_attention.h"
#include "model/gguf_file.h"
#include "model/gguf_layers.h"
#include "model/gguf_scaling.h"

#include <string.h>

static void read_slice(const gguf *from, bool slides, model_rope *rope) {
    reader *in = from->in;
    rope_spec *spec = &rope->spec;
    field width = gguf_key_by_kind(from, "rope.dimension_count", slides);
    rope->shared_key = gguf_is(from, ARCH_MLA);
    if (rope->shared_key)
        width = reader_needed(in, width, "rotary-dim");
    if (gguf_is(from, ARCH_WHOLE_HEAD))
        width.value = NULL;
    reader_credit(in, "rotary_dim", "the whole head");
    spec->rotary_dim = take_int(in, width, "rotary_dim", 1, READER_MAX_WIDTH, spec->head_dim);
    if (gguf_is(from, ARCH_FULL_HALVED) && !slides) {
        spec->rotary_dim /= 2;
        take(in, from->name, "rotary_dim");
    }
    if (rope->shared_key && spec->rotary_dim < spec->head_dim) {
        spec->rotary_offset = spec->head_dim - spec->rotary_dim;
        reader_credit(in, "rotary_offset", "MLA: the end of the head");
    }
    gguf_confirm(from, slides ? "rope.swa.partial_rotary_factor" : "rope.partial_rotary_factor",
                 (double)spec->rotary_dim / spec->head_dim);
}

static void read_layout(const gguf *from, rope_spec *spec) {
    reader *in = from->in;
    take(in, from->name, "layout");
    spec->layout = gguf_is(from, ARCH_INTERLEAVED) ? ROPE_INTERLEAVED : ROPE_HALF;
    const char *key = "rope.dimension_sections";
    if (!gguf_is(from, ARCH_MROPE | ARCH_MAY_MROPE)) {
        gguf_confirm(from, key, 0); /* only empty sections pass */
        return;
    }
    const field sections = gguf_key(from, key);
    const bool one_axis = !sections.value || json_number(json_at(sections.value, 1)) == 0;
    if (one_axis && !gguf_is(from, ARCH_MROPE))
        return;
    if (json_number(json_at(sections.value, 3)) > 0)
        reader_refuse_value(in, sections, "three counts of pairs, as a fourth axis is not covered");
    take_sections(in, reader_needed(in, sections, "mrope-section"), spec);
    spec->layout = ROPE_HALF;
    spec->mrope_interleaved = gguf_is(from, ARCH_AXES_ALTERNATE);
    take(in, from->name, "mrope_interleaved");
    gguf_confirm(from, "rope.mrope_interleaved", spec->mrope_interleaved);
    const field order = gguf_key(from, "rope.section_order");
    if (strcmp(take_text(in, order, NULL, "tyxz"), "tyxz") != 0)
        reader_refuse_value(in, order, "tyxz, the only order that is covered");
}

static void read_base(const gguf *from, bool slides, rope_spec *spec) {
    const field base = gguf_key_by_kind(from, "rope.freq_base", slides);
    /* A base of 0 stands for one that the converter did not find in the config. */
    if (json_number(gguf_peek(from, "rope.freq_base").value) == 0 && !base.value &&
        !option_text(from->in->flags, "base"))
        reader_refuse(from->in, "%s is 0; give the model's rope_theta with --base", base.origin);
    spec->base = take_positive(from->in, base, "base", 10000);
    gguf_confirm(from, "rope.freq_base", spec->base);
}

/* False if the model rotates instead. */
static bool read_alibi(const gguf *from, rope_spec *spec) {
    reader *in = from->in;
    const char *key = "attention.max_alibi_bias";
    if (!gguf_is_known(from))
        spec->alibi_max_bias = take_number(in, gguf_key(from, key), "alibi_max_bias", 0);
    if (!gguf_is(from, ARCH_ALIBI))
        return rope_is_alibi(spec);
    const field stated = reader_needed(in, gguf_key(from, key), "alibi-max-bias");
    spec->alibi_max_bias = take_number(in, stated, "alibi_max_bias", 0);
    if (!rope_is_alibi(spec))
        reader_refuse(in, "%s is 0, so the model has no ALiBi and no rotation to tune",
                      stated.origin);
    /* Converters write these for ALiBi models too. */
    gguf_pass_over(from, (const char *[]){"rope.dimension_count", "rope.freq_base", NULL});
    return true;
}

static bool read_layer(const gguf *from, int layer, model_rope *rope) {
    const bool slides = gguf_slides(from, layer);
    if (gguf_is(from, ARCH_TWO_ROPES) && gguf_has_sliding(from))
        snprintf(rope->name, sizeof rope->name, slides ? "sliding_attention" : "full_attention");
    if (!gguf_rotates(from, layer) || !gguf_read_heads(from, layer, slides, &rope->spec))
        return false;
    if (read_alibi(from, &rope->spec))
        return true;
    read_slice(from, slides, rope);
    read_layout(from, &rope->spec);
    read_base(from, slides, &rope->spec);
    gguf_read_scaling(from, slides, rope);
    return true;
}

/* Supplies what Ollama's engine knows of Gemma 3, and its converter leaves out. */
static void complete_ollama_gemma3(gguf *from) {
    /* llama.cpp's converter always writes the first key, and never the others. */
    if (gguf_peek(from, "rope.freq_base").value && !gguf_peek(from, "rope.local.freq_base").value &&
        !gguf_peek(from, "mm.tokens_per_image").value)
        return;
    /* 4B, 12B and 27B have these depths, which tell them even in a file with a short context. */
    const bool large = from->layers == 34 || from->layers == 48 || from->layers == 62 ||
                       json_number(gguf_peek(from, "context_length").value) >= 131072;
    if (large)
        json_set(from->defaults, "rope.scaling.factor", json_new_int(8));
    /* A window of 0 stands for the config's default one. */
    if (json_number(gguf_peek(from, "attention.sliding_window").value) == 0)
        from->rules.traits &= ~(unsigned)ARCH_IF_WINDOW;
}

void gguf_read(reader *in) {
    gguf from = gguf_open(in);
    reader_name_model(in, json_text(json_get(from.all.value, "general.name")),
                      json_text(from.name.value));
    if (gguf_is(&from, ARCH_NEEDS_DIVISORS) && !option_text(in->flags, "scaling"))
        reader_needed(in, gguf_peek(&from, GGUF_DIVISORS), "divisors");
    gguf_count_layers(&from);
    if (gguf_is(&from, ARCH_GEMMA3))
        complete_ollama_gemma3(&from);
    for (int layer = 0; layer < from.layers && !in->failed; layer++) {
        model_rope rope = {.name = "default"};
        reader_add_layer(in, read_layer(&from, layer, &rope) ? &rope : NULL);
    }
    gguf_check_unused(&from);
    gguf_read_attention(&from);
    gguf_close(&from);
}
