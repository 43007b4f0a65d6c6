#include "model/architectures.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>

#define LOCAL_BASE "'rope.freq_base_swa': 1e4"
#define GEMMA_BASES "'rope.freq_base': 1e6, " LOCAL_BASE
#define YARN "'rope.scaling.type': 'yarn'"
#define ALIBI_8 "'attention.max_alibi_bias': 8"
#define SLIDING_BASE "rope.freq_base_swa"
#define SCALING "rope.scaling.type rope.scaling.factor rope.scaling.attn_factor rope_freqs.weight"

#define DEEPSEEK (ARCH_INTERLEAVED | ARCH_MLA | ARCH_TENTH_MSCALE)
#define QWEN3_VL (ARCH_HALF | ARCH_MROPE | ARCH_AXES_ALTERNATE)
#define LOCAL_GLOBAL (ARCH_HALF | ARCH_TWO_ROPES | ARCH_SLIDING_UNSCALED)

static const architecture architectures[] = {
    /* One rotation. Only Ollama writes attention.head_dim, beside a rope.dimension_count that is
     * the hidden size over the head count, whatever the head's width. */
    {"llama mllama", .traits = ARCH_INTERLEAVED | ARCH_WHOLE_HEAD, .when = "attention.head_dim"},
    {"arcee arctic bailingmoe chameleon chatglm command-r deci deepseek eagle3 ernie4_5 "
     "ernie4_5-moe granite_swa internlm2 llama llama-embed maincoder minicpm mistral3 mllama moshi "
     "nanbeige neo-bert olmo pockettts tiny-voca xverse",
     .traits = ARCH_INTERLEAVED},
    {"apertus bailingmoe2 bitnet codeshell dbrx dots1 dream eurobert exaone falcon flint gemma "
     "gptneox grovemoe hrm_text hunyuan-moe hy_v3 jais2 jina-bert-v3 k2-horizon lfm2moe llada-moe "
     "minimax-m2 minimax-m3 nemotron nomic-bert-moe olmoe openelm orion phi2 phi3 phimoe plamo "
     "plamo2 qwen qwen2 qwen2moe qwen3 qwen3moe rnd1 seed_oss stablelm starcoder2 talkie "
     "vllm-decision2 zaya1",
     .traits = ARCH_HALF},
    {"llada", .traits = ARCH_INTERLEAVED, .ignored = "rope_freqs.weight"},
    {"falcon-h1 pangu-embedded", .traits = ARCH_HALF, .ignored = "rope_freqs.weight"},
    {"cogvlm", .traits = ARCH_HALF, .ignored = "rope.freq_base " SCALING},
    {"deepseek2-ocr deepseekocr", .traits = ARCH_HALF | ARCH_WHOLE_HEAD, .ignored = SCALING},
    {"granite granitehybrid granitemoe graniteswitch",
     .traits = ARCH_INTERLEAVED | ARCH_FINETUNED_SWITCH},
    {"grok", .traits = ARCH_HALF | ARCH_RELATIVE_GAIN,
     .defaults = "'rope.scaling.yarn_beta_fast': 8"},
    {"hunyuan-dense", .traits = ARCH_HALF | ARCH_NTK_ALPHA},
    {"lfm2", .traits = ARCH_HALF | ARCH_DECISION_HEAD},
    {"nomic-bert", .traits = ARCH_HALF, .defaults = "'rope.freq_base': 1000"},

    /* MLA. */
    {"deepseek2", .traits = DEEPSEEK | ARCH_EQUAL_MSCALE},
    {"deepseek32 glm-dsa hy_v4 mistral4 xing4_0", .traits = DEEPSEEK},
    {"glm4moelite", .traits = DEEPSEEK | ARCH_LATENT_MLA_LENGTH},
    {"dots3note", .traits = DEEPSEEK | ARCH_TWO_ROPES, .period = PERIOD_STATED,
     .defaults = LOCAL_BASE},
    {"mistral-large4", .traits = ARCH_INTERLEAVED | ARCH_MLA | ARCH_PLAIN_SOFTMAX},
    {"bailingmoe3", .traits = ARCH_INTERLEAVED | ARCH_MLA | ARCH_MAY_MROPE},
    {"plm", .traits = ARCH_INTERLEAVED | ARCH_MLA},
    {"minicpm3", .traits = ARCH_HALF | ARCH_MLA},

    /* A DFlash draft is built like its target model. */
    {"dflash", .when = "hyper_connection.count",
     .refusal = "is here a draft for DeepSeek V4, and so also rotates attention's output back"},
    {"dflash", .traits = ARCH_INTERLEAVED | ARCH_MLA | ARCH_PLAIN_SOFTMAX,
     .when = "attention.kv_lora_rank"},
    {"dflash", .traits = ARCH_HALF | ARCH_MAY_MROPE},

    /* M-RoPE. */
    {"glmocr paddleocr qwen25vl qwen2vl", .traits = ARCH_HALF | ARCH_MROPE},
    {"qwen3vl qwen3vlmoe", .traits = QWEN3_VL,
     .defaults = "'rope.dimension_sections': [24, 20, 20]"},
    {"qwen3tts", .traits = QWEN3_VL},
    {"glm4", .traits = ARCH_INTERLEAVED | ARCH_MAY_MROPE},
    {"glm4moe", .traits = ARCH_HALF | ARCH_MAY_MROPE},
    {"hunyuan_vl", .traits = ARCH_HALF | ARCH_MAY_MROPE | ARCH_NTK_ALPHA},

    /* Recurrent layers between those that attend. */
    {"clef qwen35 qwen35moe qwen4exp", .traits = QWEN3_VL | ARCH_OTHERS_RECURRENT, .period = 4},
    {"qwen3next", .traits = ARCH_HALF | ARCH_OTHERS_RECURRENT, .period = 4},
    {"minimax-01", .traits = ARCH_HALF | ARCH_OTHERS_RECURRENT, .period = 8},
    {"clover_moe", .traits = ARCH_HALF | ARCH_OTHERS_RECURRENT, .period = PERIOD_STATED},
    {"zonos3", .traits = ARCH_INTERLEAVED | ARCH_OTHERS_RECURRENT, .period = PERIOD_STATED},

    /* Sliding layers that rotate as the others do, unless a key says otherwise. */
    {"gemma2", .traits = ARCH_HALF, .period = 2},
    {"gpt-oss gptoss", .traits = ARCH_HALF, .period = 2,
     .defaults = YARN ", 'rope.scaling.yarn_truncate': false"},
    {"spark2_5", .traits = ARCH_HALF | ARCH_TWO_ROPES, .period = PERIOD_STATED},
    {"domynedge", .traits = ARCH_HALF | ARCH_TWO_ROPES, .period = PERIOD_STATED,
     .ignored = SLIDING_BASE},

    /* Sliding layers with an unscaled rotation of their own. */
    {"gemma3", .traits = LOCAL_GLOBAL | ARCH_IF_WINDOW | ARCH_GEMMA3, .period = 6,
     .defaults = GEMMA_BASES},
    {"gemma3n", .traits = LOCAL_GLOBAL, .period = 5, .defaults = GEMMA_BASES},
    {"gemma4 gemma4-assistant", .traits = LOCAL_GLOBAL | ARCH_NEEDS_DIVISORS,
     .period = PERIOD_STATED, .defaults = GEMMA_BASES},
    {"gemma-embedding gemma-embedding2", .traits = LOCAL_GLOBAL, .period = 6,
     .defaults = LOCAL_BASE},
    {"lfm3 mimo2", .traits = LOCAL_GLOBAL, .period = PERIOD_STATED, .defaults = LOCAL_BASE},
    {"step35", .traits = LOCAL_GLOBAL | ARCH_FULL_HALVED, .period = PERIOD_STATED,
     .defaults = LOCAL_BASE},
    {"plamo3", .traits = LOCAL_GLOBAL | ARCH_IF_WINDOW, .period = 8, .defaults = LOCAL_BASE},
    {"modern-bert",
     .traits = LOCAL_GLOBAL | ARCH_IF_WINDOW | ARCH_PERIOD_FIRST | ARCH_DECISION_HEAD, .period = 3,
     .defaults = LOCAL_BASE},
    {"laguna", .traits = LOCAL_GLOBAL | ARCH_IF_WINDOW | ARCH_PERIOD_FIRST | ARCH_FINAL_GAIN,
     .period = 4},
    {"mellum", .traits = LOCAL_GLOBAL | ARCH_IF_WINDOW | ARCH_FINAL_GAIN, .period = 4},
    {"olmo2", .traits = LOCAL_GLOBAL | ARCH_IF_WINDOW | ARCH_FINAL_GAIN, .period = 4,
     .ignored = SLIDING_BASE},
    {"olmo3", .traits = LOCAL_GLOBAL | ARCH_IF_WINDOW | ARCH_FINAL_GAIN, .period = 4,
     .defaults = YARN, .ignored = SLIDING_BASE},

    /* Only the sliding layers rotate. */
    {"cohere2 limite", .traits = ARCH_INTERLEAVED | ARCH_ONLY_SLIDING, .period = 4,
     .ignored = SLIDING_BASE},
    {"cohere2moe",
     .traits = ARCH_INTERLEAVED | ARCH_ONLY_SLIDING | ARCH_PERIOD_FIRST | ARCH_DENSE_ROTATE,
     .period = 4, .ignored = SLIDING_BASE},
    {"exaone-moe", .traits = ARCH_HALF | ARCH_ONLY_SLIDING, .period = 4, .ignored = SLIDING_BASE},
    {"exaone4", .traits = ARCH_HALF | ARCH_ONLY_SLIDING | ARCH_IF_64_LAYERS, .period = 4,
     .ignored = SLIDING_BASE},
    {"kolibri1 maion-coder", .traits = ARCH_HALF | ARCH_ONLY_SLIDING, .period = PERIOD_STATED,
     .ignored = SLIDING_BASE},
    {"beam maple", .traits = ARCH_HALF | ARCH_ONLY_SLIDING, .period = PERIOD_STATED},
    {"ricursive", .traits = ARCH_HALF | ARCH_ONLY_SLIDING, .period = 5},
    {"muse-glimmer", .traits = ARCH_INTERLEAVED | ARCH_ONLY_SLIDING | ARCH_SLIDING_UNSCALED,
     .period = 4},
    {"muse-spark", .traits = ARCH_INTERLEAVED | ARCH_ONLY_SLIDING | ARCH_SLIDING_UNSCALED,
     .period = PERIOD_STATED},

    /* Three layers in four rotate. */
    {"afmoe", .traits = ARCH_HALF | ARCH_SKIPS_FOURTH, .period = 4},
    {"llama4", .traits = ARCH_INTERLEAVED | ARCH_SKIPS_FOURTH | ARCH_UNLESS_WINDOW_0, .period = 4},
    {"smallthinker", .traits = ARCH_HALF | ARCH_SKIPS_FOURTH | ARCH_IF_WINDOW | ARCH_PERIOD_FIRST,
     .period = 4},
    {"smollm3", .traits = ARCH_INTERLEAVED | ARCH_SKIPS_FOURTH, .period = 4,
     .ignored = SLIDING_BASE},

    /* ALiBi. */
    {"bloom refact", .traits = ARCH_ALIBI, .defaults = ALIBI_8,
     .ignored = "attention.max_alibi_bias"},
    {"jais mpt", .traits = ARCH_ALIBI},
    {"baichuan", .traits = ARCH_INTERLEAVED | ARCH_ROTATES_AT_32, .defaults = ALIBI_8,
     .ignored = "attention.max_alibi_bias"},

    {"arwkv7 bert glm5-next gpt2 inkling2 inkling2_loop jamba kimi-k3 kimi-k31 kimi-linear kokoro "
     "mamba mamba2 metis16 nemotron_h nemotron_h_moe nemotron_h_omni rwkv6 rwkv6qwen2 rwkv7 "
     "starcoder t5 t5encoder wavtokenizer-dec",
     .refusal = "has no rotation"},
    {"jina-bert-v2", .refusal = "has no rotation, and an ALiBi that looks both ways"},
    {"clip", .refusal = "is the vision or audio part of a model, and not its text model"},
    {"deepseek4 deepseek41",
     .refusal = "also rotates compressed keys, and rotates attention's output back"},
    {"sensenova_u1", .refusal = "rotates three slices of each head apart, with two bases"},
    {"gptj", .refusal = "llama.cpp names but cannot load, so nothing fixes its layout"},
};

#define ENCODER_WINDOW (ATTENTION_BIDIRECTIONAL | ATTENTION_SYMMETRIC)
#define WINDOW_4096 "'attention.sliding_window': 4096"

static const attention_rules attentions[] = {
    /* Windows. llama.cpp ignores Phi-3's, which the model has. */
    {"lfm2 moshi phi3 phimoe", .traits = ATTENTION_ALL_SLIDE},
    {"afmoe", .traits = ATTENTION_OPTIONAL_WINDOW},
    {"smollm3", .traits = ATTENTION_NO_WINDOW},
    {"exaone4", .defaults = WINDOW_4096},
    {"llama4", .traits = ATTENTION_CHUNKED},

    /* Scales and softcaps. */
    {"gemma2", .traits = ATTENTION_SOFTCAP, .hidden_scale_layers = 46,
     .defaults = WINDOW_4096 ", 'attn_logit_softcapping': 50"},
    {"gemma3", .hidden_scale_layers = 62},
    {"gemma3n gemma4 gemma4-assistant", .traits = ATTENTION_UNSCALED},
    {"granite granitehybrid granitemoe graniteswitch limite", .scale_key = "attention.scale"},
    {"grok", .traits = ATTENTION_SOFTCAP, .scale_key = "attention.output_scale",
     .defaults = "'attention.output_scale': 0.08838834764831845, 'attn_logit_softcapping': 30"},
    {"jais", .traits = ATTENTION_MUP},

    /* Sinks. */
    {"gpt-oss gptoss", .traits = ATTENTION_SINKS},
    {"flint", .traits = ATTENTION_SINKS | ATTENTION_LISTED_WINDOWS},
    {"granite_swa", .traits = ATTENTION_SINKS | ATTENTION_LISTED_WINDOWS,
     .scale_key = "attention.scale"},
    {"mimo2", .traits = ATTENTION_SLIDING_SINKS},

    /* Encoders and diffusion models. */
    {"dream llada llada-moe rnd1", .traits = ATTENTION_BIDIRECTIONAL},
    {"eurobert jina-bert-v3 neo-bert nomic-bert nomic-bert-moe tiny-voca",
     .defaults = "'attention.causal': false"},
    {"gemma-embedding modern-bert", .traits = ENCODER_WINDOW},
    {"gemma-embedding2", .traits = ENCODER_WINDOW | ATTENTION_UNSCALED},

    {"deepseek32 dots3note glm-dsa hy_v4 minimax-m3 mistral-large4 qwen4exp",
     .refusal = "has sparse attention"},
    {"dflash", .refusal = "is a draft whose attention depends on its target model"},
};

attention_rules architecture_attention(const char *name) {
    for (int i = 0; i < COUNT_OF(attentions); i++)
        if (text_among(name, attentions[i].names))
            return attentions[i];
    return (attention_rules){0};
}

static bool holds(const architecture *row, const char *name, const json *keys) {
    if (!text_among(name, row->names))
        return false;
    char *condition = row->when ? text_format("%s.%s", name, row->when) : NULL;
    const bool met = !condition || json_number_at(keys, condition) > 0;
    free(condition);
    return met;
}

const architecture *architecture_find(const char *name, const json *keys) {
    for (int i = 0; i < COUNT_OF(architectures); i++)
        if (holds(&architectures[i], name, keys))
            return &architectures[i];
    return NULL;
}
