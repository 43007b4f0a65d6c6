/* Hugging Face's config.json, read as transformers or the model's own code reads it. */
#pragma once

#include "model/reader.h"

void config_read(reader *in, json *root);

/* The rest is shared by the parts of this reader. */

typedef struct {
    reader *in;
    field text;     /* the text model's keys */
    field defaults; /* its family's */
    field type;
    bool known; /* is the family? */
    unsigned traits;
} config;

/* One layer's share of a config. */
typedef struct {
    int index;
    const char *type; /* "full_attention", "sliding_attention" and so on */
    field own;        /* keys that hold for this layer alone */
    field base;       /* its entry in layer_rope_theta */
} config_layer;

/* The file's value, or else the family's default. */
field config_value(const config *from, const char *key);

/* The same, for a key that only some families read; absent for the others. */
field config_special(const config *from, const char *key);

/* Whether the family is known to read such a key. */
bool config_reads(const config *from, const char *key);

/* The context length. */
field config_length(const config *from);

/* Describes a layer, and says whether it rotates. */
bool config_read_layer(const config *from, int index, int count, config_layer *layer);

/* The map of RoPE parameters for a layer, which may be absent. Sets the rope's name. */
field config_find_block(const config *from, const config_layer *layer, model_rope *rope);

/* Reads the base, the scaling and M-RoPE's sections into a rope whose max_position is set. */
void config_read_frequencies(const config *from, const config_layer *layer, field block,
                             model_rope *rope);
