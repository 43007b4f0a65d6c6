/* What a GGUF does not say, because it lives in the engine's code for its architecture. The facts
 * are those of the llama.cpp in llama-cpp-python 0.3.38, and of Ollama's converter and engine. */
#pragma once

#include "base/json.h"

typedef enum {
    /* The rotated slice. */
    ARCH_HALF = 0,                /* ggml's NEOX */
    ARCH_INTERLEAVED = 1 << 0,    /* ggml's NORM; converters permute many half-split models to it */
    ARCH_MROPE = 1 << 1,          /* needs sections */
    ARCH_MAY_MROPE = 1 << 2,      /* with sections, it is half-split M-RoPE */
    ARCH_AXES_ALTERNATE = 1 << 3, /* M-RoPE's axes take turns, pair by pair */
    ARCH_MLA = 1 << 4,
    ARCH_LATENT_MLA_LENGTH = 1 << 5, /* key_length_mla is the latent's width, not the head's */
    ARCH_WHOLE_HEAD = 1 << 6,        /* whatever rope.dimension_count says */
    ARCH_FULL_HALVED = 1 << 7,       /* full attention rotates half of the stated width */
    ARCH_ALIBI = 1 << 8,             /* no rotation */

    /* The scaling. */
    ARCH_TENTH_MSCALE = 1 << 9,   /* yarn_log_multiplier is mscale_all_dim / 10 */
    ARCH_EQUAL_MSCALE = 1 << 10,  /* mscale equals mscale_all_dim, rather than 1 */
    ARCH_PLAIN_SOFTMAX = 1 << 11, /* mscale_all_dim changes the gain, but not MLA's softmax scale */
    ARCH_FINAL_GAIN = 1 << 12,    /* attn_factor is the config's final gain, not a multiplier */
    ARCH_RELATIVE_GAIN = 1 << 13, /* yarn_attn_factor is a multiplier, not the final gain */
    ARCH_NTK_ALPHA = 1 << 14,     /* rope.scaling.alpha raises the base */
    ARCH_NEEDS_DIVISORS = 1 << 15,
    ARCH_GEMMA3 = 1 << 16, /* Ollama leaves out the scaling of the larger sizes */

    /* The layers. One in each period has full attention, and the others slide. */
    ARCH_PERIOD_FIRST = 1 << 17,     /* that one starts the period, rather than ends it */
    ARCH_OTHERS_RECURRENT = 1 << 18, /* the others are recurrent instead, and do not rotate */
    ARCH_TWO_ROPES = 1 << 19,        /* the two kinds of layer are listed apart */
    ARCH_SLIDING_UNSCALED = 1 << 20,
    ARCH_ONLY_SLIDING = 1 << 21,     /* full attention does not rotate */
    ARCH_DENSE_ROTATE = 1 << 22,     /* except in the leading layers that have no experts */
    ARCH_SKIPS_FOURTH = 1 << 23,     /* every fourth layer does not rotate, whichever slide */
    ARCH_IF_WINDOW = 1 << 24,        /* all layers are alike unless a sliding window is stated */
    ARCH_IF_64_LAYERS = 1 << 25,     /* or unless there are 64 */
    ARCH_UNLESS_WINDOW_0 = 1 << 26,  /* all layers are alike if the window is stated as 0 */
    ARCH_FINETUNED_SWITCH = 1 << 27, /* rope.scaling.finetuned says whether it rotates at all */
    ARCH_DECISION_HEAD = 1 << 28,    /* decision.block_count last layers do not rotate */
    ARCH_ROTATES_AT_32 = 1 << 29,    /* Baichuan: 32 layers rotate, and 40 have ALiBi */
} architecture_trait;

enum { PERIOD_STATED = -1 }; /* the file must say which layers are which */

/* Keys are given without the architecture's name before them. Lists have spaces between. */
typedef struct {
    const char *names;
    unsigned traits;
    int period;           /* unless the file states it; 0 if the layers are all alike */
    const char *defaults; /* for keys that the file omits, as JSON members in single quotes */
    const char *ignored;  /* keys that the engine does not read for this architecture */
    const char *when;     /* the row holds only for a file in which this key is above 0 */
    const char *refusal;  /* why it cannot be tuned */
} architecture;

/* The first row that holds for a file with these keys, or NULL if the name is unknown. */
const architecture *architecture_find(const char *name, const json *keys);

typedef enum {
    /* Without these, the layers that slide by the architecture's period have the window. */
    ATTENTION_NO_WINDOW = 1 << 0,
    ATTENTION_OPTIONAL_WINDOW = 1 << 1, /* a file that states none has none */
    ATTENTION_ALL_SLIDE = 1 << 2,       /* if a window is stated */
    ATTENTION_LISTED_WINDOWS = 1 << 3,  /* the file says which layers slide */
    ATTENTION_SYMMETRIC = 1 << 4,       /* half of the window lies on each side */
    ATTENTION_CHUNKED = 1 << 5,

    ATTENTION_UNSCALED = 1 << 6,
    ATTENTION_MUP = 1 << 7, /* the scale is 1 / head_dim */
    ATTENTION_SOFTCAP = 1 << 8,
    ATTENTION_SINKS = 1 << 9,
    ATTENTION_SLIDING_SINKS = 1 << 10,
    ATTENTION_BIDIRECTIONAL = 1 << 11, /* whatever attention.causal says */
} attention_trait;

/* How an architecture's attention departs from the plain kind. */
typedef struct {
    const char *names;
    unsigned traits;
    int hidden_scale_layers; /* with so many layers, the hidden size sets the scale */
    const char *scale_key;   /* the key that holds the scale, unless it is 0 */
    const char *defaults;
    const char *refusal; /* why it cannot be expressed */
} attention_rules;

attention_rules architecture_attention(const char *name); /* zeroed for the plain kind */
