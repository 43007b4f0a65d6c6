/* What a config does not say, because it lives in the code of its model_type. The facts are in
 * families.json, and follow transformers 5.17.0, diffusers 0.44.0 or a model's own code. Wherever
 * that file has several names in one string, spaces separate them.
 *
 *   spellings   the keys that can hold a quantity, in the order in which they are tried
 *   wrappers    for a family, the model types whose text_config belongs to it if it does not say
 *   signatures  files whose keys, and not their model_type alone, tell their family. The type
 *               "none" stands for no model_type, and null in "has" for any value
 *   refusals    for a reason, the model types that cannot be tuned
 *   unknown     the row for any other model_type
 *   families    a row for each model_type, or for each _class_name of diffusers
 *   attention   rows for the families whose attention is not plain and causal
 *
 * Every member of a row is optional:
 *
 *   shape       the defaults of hidden size, query heads, key heads, head size, layers, positions
 *               and base; 0 where there is none
 *   traits      those of family_trait, in lower case
 *   defaults    further defaults. A key that only some families read is read if it stands here,
 *               even as null
 *   spellings   replace the common ones; "a.b" is key b of object a
 *   sliding     spellings for the sliding layers
 *   harmless    patterns of keys that may go unused, beyond those of config_keys.json
 *   assumes     keys that the code is taken to run with, and their values
 *   needs       keys, and the values without which nothing rotates
 *   requires    keys that the file must have
 *   refuses     keys that change the rotation in a way that is not covered
 *   period      one layer in so many has full attention, and no key changes that
 *   sliding_key_multiple   sliding layers have so many times the key heads
 *
 * And so is every member of a row of "attention":
 *
 *   defaults, spellings, harmless   as above, for the keys of the attention
 *   refusal     why the attention cannot be expressed
 *   slides      the family has a window. Unless the file lists layer_types, it is in these layers:
 *               by_type (as for the rotation), a period of L and G for local and global, all,
 *               from_max_window_layers, even_below_max_window_layers, unrotated, or as_listed
 *   window_spans_both_sides   the stated window is twice what a token sees on one side
 *   scale       a fixed scale
 *   scale_width_share   the scale is that of a head so many times as wide
 *   values      MLA: without v_head_dim, V has this width
 *   sinks       all or sliding: the layers that have them
 *   bidirectional   true for an encoder */
#pragma once

#include "base/json.h"

typedef enum {
    INTERLEAVED = 1 << 0,   /* without this or the next, the layout is half */
    DEINTERLEAVES = 1 << 1, /* reads interleaved pairs, and writes them half-split */
    PARTIAL = 1 << 2,       /* can rotate a part of the head */
    MROPE_DEALT = 1 << 3,   /* M-RoPE's axes take turns, rather than a chunk each */
    WAN_AXES = 1 << 4,      /* axial: a third of the pairs each for height and width */
    ALIBI = 1 << 5,

    FULL_FIRST = 1 << 6,    /* a period of layers starts with full attention, rather than ends */
    FULL_LAST = 1 << 7,     /* the last layer has full attention, whatever the period */
    FULL_AT_0 = 1 << 8,     /* and likewise the first */
    LINEAR_REST = 1 << 9,   /* the other layers have linear attention, rather than sliding */
    SLIDING_ONLY = 1 << 10, /* full attention does not rotate, if the model has a window */
    TWO_ROPES = 1 << 11,    /* full and sliding attention each have a base */
    SCALES_BOTH = 1 << 12,  /* and rope_scaling reaches both, rather than full attention alone */
    SCALES_FULL = 1 << 13,  /* rope_scaling reaches full attention alone, whatever the bases */
    LAYER_LISTS = 1 << 14,  /* heads, base and rotated share can be lists, with an entry a layer */

    YARN_IS_LONGROPE = 1 << 15,
    ALPHA_IS_NTK = 1 << 16,  /* type dynamic with an alpha is static */
    GTE_NTK = 1 << 17,       /* type ntk multiplies the base, and then slows every pair */
    NULL_BASE_OFF = 1 << 18, /* a null rope_theta turns the rotation off */
    FIXED = 1 << 19,         /* the code ignores rope_theta and rope_scaling */
} family_trait;

typedef struct {
    const char *name;    /* as found in the table; NULL for an unknown family */
    const char *refusal; /* why an unknown family cannot be tuned, or NULL */
    json *row, *attention;
    json *defaults; /* a new map, with the shape under the keys of config.json */
    unsigned traits;
} family;

/* The family of a text model with this model_type ("" if it has none) and these keys. */
family family_find(const char *type, const json *keys);

/* The keys that can hold a quantity in this family. By default that is `key` alone. */
const char *family_spellings(const family *kind, const char *key);
