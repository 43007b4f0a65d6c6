#include "model/architectures.h"

#include "base/memory.h"
#include "base/text.h"

static const architecture architectures[] = {
    {"llama llama-embed llada deci internlm2 minicpm xverse command-r olmo arctic deepseek chatglm "
     "chameleon bailingmoe neo-bert arcee ernie4_5 ernie4_5-moe mistral3 maincoder",
     ARCH_INTERLEAVED, 0, NULL},
    {"falcon falcon-h1 dbrx jina-bert-v3 nomic-bert nomic-bert-moe eurobert stablelm bitnet qwen "
     "qwen2 qwen2moe qwen3 qwen3moe dream llada-moe rnd1 olmoe phi2 phi3 phimoe plamo plamo2 gemma "
     "gemma2 starcoder2 openelm gptneox codeshell orion nemotron exaone bailingmoe2 dots1 "
     "hunyuan-moe hunyuan-dense jais2 lfm2 lfm2moe seed_oss grovemoe apertus minimax-m2 "
     "pangu-embedded",
     ARCH_HALF, 0, NULL},
    {"gpt-oss", ARCH_HALF | ARCH_NO_TRUNCATE, 0, NULL},
    {"granite granitemoe granitehybrid", ARCH_INTERLEAVED | ARCH_FINETUNED_SWITCH, 0, NULL},

    {"deepseek2", ARCH_INTERLEAVED | ARCH_MLA | ARCH_TENTH_MSCALE | ARCH_EQUAL_MSCALE, 0, NULL},
    {"mistral4", ARCH_INTERLEAVED | ARCH_MLA | ARCH_TENTH_MSCALE, 0, NULL},
    {"glm-dsa plm", ARCH_INTERLEAVED | ARCH_MLA, 0, NULL},
    {"minicpm3", ARCH_HALF | ARCH_MLA, 0, NULL},

    {"qwen2vl paddleocr", ARCH_HALF | ARCH_MROPE, 0, NULL},
    {"qwen3vl qwen3vlmoe", ARCH_HALF | ARCH_MROPE | ARCH_DEALT, 0, NULL},
    {"qwen35 qwen35moe", ARCH_HALF | ARCH_MROPE | ARCH_DEALT | ARCH_OTHERS_LINEAR, 4, NULL},
    {"glm4", ARCH_INTERLEAVED | ARCH_MAY_MROPE, 0, NULL},
    {"glm4moe", ARCH_HALF | ARCH_MAY_MROPE, 0, NULL},

    {"gemma3", ARCH_HALF | ARCH_TWO_ROPES | ARCH_IF_WINDOW, 6, NULL},
    {"gemma3n", ARCH_HALF | ARCH_TWO_ROPES, 5, NULL},
    {"gemma4", ARCH_HALF | ARCH_TWO_ROPES | ARCH_NEEDS_DIVISORS, 6, NULL},
    {"gemma-embedding mimo2", ARCH_HALF | ARCH_TWO_ROPES, 6, NULL},
    {"plamo3", ARCH_HALF | ARCH_TWO_ROPES | ARCH_IF_WINDOW, 8, NULL},
    {"modern-bert", ARCH_HALF | ARCH_TWO_ROPES | ARCH_IF_WINDOW | ARCH_PERIOD_FIRST, 3, NULL},
    {"olmo2", ARCH_HALF | ARCH_TWO_ROPES | ARCH_SAME_BASE | ARCH_IF_WINDOW, 4, NULL},
    {"llama4", ARCH_INTERLEAVED | ARCH_OTHERS_ONLY | ARCH_UNLESS_WINDOW_0, 4, NULL},
    {"cohere2 smollm3", ARCH_INTERLEAVED | ARCH_OTHERS_ONLY, 4, NULL},
    {"afmoe exaone-moe", ARCH_HALF | ARCH_OTHERS_ONLY, 4, NULL},
    {"exaone4", ARCH_HALF | ARCH_OTHERS_ONLY | ARCH_IF_64_LAYERS, 4, NULL},
    {"qwen3next", ARCH_HALF | ARCH_OTHERS_LINEAR, 4, NULL},

    {"baichuan", ARCH_INTERLEAVED | ARCH_ALIBI_AT_40, 0, NULL},
    {"bloom refact mpt jais", ARCH_ALIBI, 0, NULL},

    {"gpt2 starcoder bert jina-bert-v2 t5 t5encoder mamba mamba2 jamba rwkv6 rwkv6qwen2 rwkv7 "
     "arwkv7 nemotron_h nemotron_h_moe kimi-linear wavtokenizer-dec",
     0, 0, "has no rotation"},
    {"clip", 0, 0, "is the vision or audio part of a model, and not its text model"},
    {"grok smallthinker step35 hunyuan_vl deepseek2-ocr deepseek4 cogvlm", 0, 0,
     "has rotation rules of its own"},
};

const architecture *architecture_find(const char *name) {
    for (int i = 0; i < COUNT_OF(architectures); i++)
        if (text_among(name, architectures[i].names))
            return &architectures[i];
    return NULL;
}
