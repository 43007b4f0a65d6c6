/* What a config.json does not say, because it lives in the code of its model_type. */
#pragma once

#include "base/json.h"

typedef enum {
    HALF = 0,
    INTERLEAVED = 1 << 0,
    DEINTERLEAVES = 1 << 1, /* reads interleaved pairs, and writes them half-split */
    PARTIAL = 1 << 2,       /* can rotate a part of the head */
    MROPE_DEALT = 1 << 3,   /* M-RoPE's axes take turns, rather than a chunk each */
    ALIBI = 1 << 4,

    FULL_FIRST = 1 << 5,   /* a period of layers starts with full attention, rather than ends */
    FULL_LAST = 1 << 6,    /* the last layer has full attention, whatever the period */
    FULL_AT_0 = 1 << 7,    /* and likewise the first */
    LINEAR_REST = 1 << 8,  /* the other layers have linear attention, rather than sliding */
    SLIDING_ONLY = 1 << 9, /* full attention does not rotate, if the model has a window */
    TWO_ROPES = 1 << 10,   /* full and sliding attention each have a base */
    SCALES_BOTH = 1 << 11, /* and rope_scaling reaches both, rather than full attention alone */

    YARN_IS_LONGROPE = 1 << 12,
    ALPHA_IS_NTK = 1 << 13,  /* type dynamic with an alpha is static */
    NULL_BASE_OFF = 1 << 14, /* a null rope_theta turns the rotation off */
    BAICHUAN = 1 << 15,      /* the size decides between RoPE and ALiBi */
} family_trait;

typedef struct {
    const char *types; /* model_type values, with spaces between */
    struct {
        int hidden_size, q_heads, kv_heads, head_dim, layers, max_position;
        double base;
    } shape; /* the class's defaults; 0 where it has none */
    unsigned traits;
    /* Further defaults, as JSON members with single quotes. A key that only some families read is
     * read if it stands here, even as null. A few members are rules instead:
     *   period                one layer in so many has full attention, and no key changes that
     *   sliding_key_multiple  sliding layers have so many times the key heads
     *   fixed                 the code ignores rope_theta and rope_scaling
     *   needs                 keys, and the values without which nothing rotates
     *   requires              keys that the file must have
     *   refuses               keys that change the rotation in a way that is not covered */
    const char *more;
} family;

/* The family of this model_type, or of the text model that it wraps; NULL if it is unknown. */
const family *family_find(const char *type);

/* Why this model_type cannot be tuned, or NULL. */
const char *family_refusal(const char *type);

/* A new map, with config.json's keys. */
json *family_defaults(const family *known);

extern const family families[]; /* ends with a zeroed row */
