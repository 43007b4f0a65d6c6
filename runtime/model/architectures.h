/* What a GGUF does not say, because it lives in llama.cpp's code for its architecture. */
#pragma once

typedef enum {
    ARCH_HALF = 0,             /* ggml's NEOX */
    ARCH_INTERLEAVED = 1 << 0, /* ggml's NORM; converters permute many half-split models to it */
    ARCH_MROPE = 1 << 1,       /* needs sections */
    ARCH_MAY_MROPE = 1 << 2,   /* with sections, it is half-split M-RoPE */
    ARCH_DEALT = 1 << 3,       /* M-RoPE's axes take turns */
    ARCH_MLA = 1 << 4,
    ARCH_TENTH_MSCALE = 1 << 5, /* yarn_log_multiplier is mscale_all_dim / 10 */
    ARCH_EQUAL_MSCALE = 1 << 6, /* mscale equals mscale_all_dim, rather than 1 */
    ARCH_NO_TRUNCATE = 1 << 7,
    ARCH_NEEDS_DIVISORS = 1 << 8,
    ARCH_ALIBI = 1 << 9,
    ARCH_ALIBI_AT_40 = 1 << 10,      /* with 40 layers */
    ARCH_FINETUNED_SWITCH = 1 << 11, /* rope.scaling.finetuned says whether it rotates at all */

    /* What becomes of the one layer in each period, and of the others. */
    ARCH_TWO_ROPES = 1 << 12,       /* the others slide: unscaled, with a base of their own */
    ARCH_SAME_BASE = 1 << 13,       /* which by default is the usual one, rather than 10000 */
    ARCH_OTHERS_ONLY = 1 << 14,     /* only the others rotate */
    ARCH_OTHERS_LINEAR = 1 << 15,   /* the others do not */
    ARCH_PERIOD_FIRST = 1 << 16,    /* that layer starts the period, rather than ends it */
    ARCH_IF_WINDOW = 1 << 17,       /* all layers are alike unless a sliding window is stated */
    ARCH_IF_64_LAYERS = 1 << 18,    /* or unless there are 64 */
    ARCH_UNLESS_WINDOW_0 = 1 << 19, /* all layers are alike if the window is stated as 0 */
} architecture_trait;

typedef struct {
    const char *names; /* with spaces between */
    unsigned traits;
    int period;          /* of the layers, unless the file states it; 0 if they are all alike */
    const char *refusal; /* why it cannot be tuned, or NULL */
} architecture;

/* NULL if it is unknown. */
const architecture *architecture_find(const char *name);
