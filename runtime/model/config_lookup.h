/* Looks up a quantity in a config: under its family's spellings, for one layer, or as a default.
 * A quantity is named by its key in transformers. */
#pragma once

#include "model/families.h"
#include "model/reader.h"

typedef struct {
    reader *in;
    field text; /* the text model's keys */
    field type; /* its model_type */
    family family;
    field defaults;

    field block;      /* rope_scaling or rope_parameters, which may be absent */
    bool keyed_block; /* it holds one block for each type of layer */

    /* The layer being read. */
    int layer;
    const char *layer_type; /* "full_attention", "sliding_attention" and so on */
    field layer_keys;       /* keys that hold for this layer alone */
    field layer_base;       /* its entry in layer_rope_theta */
    bool attends;
    bool attends_across; /* to an image, rather than to the text */
} config;

bool config_has_trait(const config *from, family_trait trait);
bool config_layer_is(const config *from, const char *type);

field config_stated(const config *from, const char *key);  /* the file's value */
field config_default(const config *from, const char *key); /* the family's */
field config_value(const config *from, const char *key);   /* the first of those two */

/* Whether the family reads a key that only some families read, and its value if so. */
bool config_reads(const config *from, const char *key);
field config_special(const config *from, const char *key);

/* The file's value for the layer being read, and that which only sliding layers have. */
field config_for_layer(const config *from, const char *key);
field config_for_sliding(const config *from, const char *key);

/* The layer's value or the family's default. A null in the file stands, and is not the default. */
field config_nullable(const config *from, const char *key);

/* The context length, which --max-position supplies if nothing else does. */
field config_length(const config *from);
