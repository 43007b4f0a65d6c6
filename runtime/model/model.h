/* A model's position encoding and attention, read from a file, a preset or flags. */
#pragma once

#include "attention/types.h"
#include "base/json.h"
#include "base/options.h"
#include "front/types.h"

#define MODEL_MAX_ROPES 8
#define MODEL_MAX_LAYERS 1024
#define MODEL_MAX_HEADS 1024

typedef struct {
    int count;
    double values[ROPE_MAX_PAIRS];
} pair_list;

/* One rotation. An ALiBi model has exactly one, with spec.alibi_max_bias set. */
typedef struct {
    rope_spec spec;  /* valid, defaults spelled out, seq_len 0; its lists belong to the model */
    bool shared_key; /* MLA: K is one row that holds just the rotated slice */

    char name[32];        /* "default", or the type of the layers that use it */
    bool deinterleaves;   /* transformers stores pair i at i and i + rotary_dim / 2 */
    double softmax_scale; /* MLA: what the engine multiplies scores by */
    json *sources;        /* for a rope_spec field's name, the key or default that set it */
    pair_list short_factor, long_factor, frequencies, divisors;

    int axis_count;               /* axial RoPE: how many positions a token has; otherwise 0 */
    int axes_dims[ROPE_MAX_AXES]; /* the elements that each of them rotates */
    uint8_t pair_axes[ROPE_MAX_PAIRS];
} model_rope;

/* The attention of some layers. MLA is in its expanded form, with a K and a V for each head. */
typedef struct {
    rope_attention_spec spec;         /* valid, defaults spelled out; the types are left zeroed */
    bool bidirectional, sinks, alibi; /* what each call must ask for in rope_attention_args */

    /* MLA, and otherwise 0. The absorbed form has the same scale, and one KV head whose K is
     * latent_dim + shared_dim wide. Its V is the first latent_dim of that. */
    int latent_dim, shared_dim;
    json *sources; /* for a member's name, the key or default that set it */
} model_attention;

typedef struct {
    char name[128];       /* for people: valid UTF-8, one line, and no folder of the user's in it */
    bool family_is_known; /* a file or a preset was named, and a table has its family */
    bool layout_is_overridden; /* see model_layout_is_overridden */
    int rope_count;
    model_rope ropes[MODEL_MAX_ROPES];

    int layer_count;
    int layer_ropes[MODEL_MAX_LAYERS]; /* an index into ropes, or -1 */
    json *unused;                      /* the keys that --ignore-keys waived */
    json *notes;                       /* sentences on what is left to the engine */

    /* The count is 0 if the attention could not be read, and attention_refusal then says why. */
    int attention_count;
    model_attention attentions[MODEL_MAX_LAYERS];
    int layer_attentions[MODEL_MAX_LAYERS]; /* an index into attentions, or -1 */
    failure attention_refusal;
    json *left_to_engine; /* a map of the keys that change Q, K, V or the mask before the call */
} model;

/* The flags that describe or override a model. */
extern const option_info model_options[];

/* Lists the presets, for --help. */
void model_print_presets(FILE *out);

/* `source` is a model file, its folder, a preset's name or hub id, or NULL. Where --layout lists
 * both layouts, the model keeps its own. */
model *model_load(const char *source, const options *flags, failure *why);
void model_free(model *loaded);

/* Whether a single --layout contradicts the layout of the known model that the user named. */
bool model_layout_is_overridden(const model *loaded);

/* One line for each unused key and each note; usually nothing. */
void model_print_remarks(FILE *out, const model *loaded);

/* For result.json: {"name", "layers": [a rope's index or -1 for each layer], "specs": [...]}. Each
 * spec holds the rope_spec fields that are set, under their C names, with enums as words.
 * "attention" has "layers" and "specs" likewise, unless the attention was refused. */
json *model_record(const model *loaded);
