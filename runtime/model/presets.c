#include "model/presets.h"

#include "base/memory.h"
#include "base/text.h"
#include "model/model.h"
#include "model/patterns.h"

#include <ctype.h>
#include <string.h>

/* JSON written as C tokens. */
#define CONFIG(...) #__VA_ARGS__

/* A key that equals its family's default is left out. */
// clang-format off
static const struct {
    const char *name, *summary;
    const char *hub_ids; /* of the models that have this very rotation and attention */
    const char *config;
} presets[] = {
    {"llama-2-7b", "plain RoPE, 32+32 heads of 128",
     "meta-llama/Llama-2-7b-hf meta-llama/Llama-2-7b-chat-hf", CONFIG({
        "model_type": "llama", "max_position_embeddings": 4096})},
    {DEFAULT_PRESET, "llama3 scaling, 32+8 heads of 128",
     "meta-llama/Llama-3.1-8B meta-llama/Llama-3.1-8B-Instruct "
     "meta-llama/Meta-Llama-3.1-8B meta-llama/Meta-Llama-3.1-8B-Instruct", CONFIG({
        "model_type": "llama", "num_key_value_heads": 8, "max_position_embeddings": 131072,
        "rope_theta": 5e5, "rope_scaling": {"rope_type": "llama3", "factor": 8,
        "low_freq_factor": 1, "high_freq_factor": 4, "original_max_position_embeddings": 8192}})},
    {"llama-3.2-1b", "llama3 scaling, 32+8 heads of 64",
     "meta-llama/Llama-3.2-1B meta-llama/Llama-3.2-1B-Instruct", CONFIG({
        "model_type": "llama", "head_dim": 64, "num_key_value_heads": 8, "num_hidden_layers": 16,
        "max_position_embeddings": 131072,
        "rope_theta": 5e5, "rope_scaling": {"rope_type": "llama3", "factor": 32,
        "low_freq_factor": 1, "high_freq_factor": 4, "original_max_position_embeddings": 8192}})},
    {"mistral-7b-v0.3", "plain RoPE, 32+8 heads of 128",
     "mistralai/Mistral-7B-v0.3 mistralai/Mistral-7B-Instruct-v0.3", CONFIG({
        "model_type": "mistral", "max_position_embeddings": 32768, "rope_theta": 1e6,
        "sliding_window": null})},
    {"qwen2.5-7b-instruct", "plain RoPE, 28+4 heads of 128",
     "Qwen/Qwen2.5-7B-Instruct", CONFIG({
        "model_type": "qwen2", "hidden_size": 3584, "num_attention_heads": 28,
        "num_key_value_heads": 4, "num_hidden_layers": 28, "rope_theta": 1e6})},
    {"qwen3-0.6b", "plain RoPE, 16+8 heads of 128",
     "Qwen/Qwen3-0.6B", CONFIG({
        "model_type": "qwen3", "num_attention_heads": 16, "num_key_value_heads": 8,
        "num_hidden_layers": 28, "max_position_embeddings": 40960, "rope_theta": 1e6})},
    {"qwen3-8b", "plain RoPE, 32+8 heads of 128",
     "Qwen/Qwen3-8B", CONFIG({
        "model_type": "qwen3", "num_key_value_heads": 8, "num_hidden_layers": 36,
        "max_position_embeddings": 40960, "rope_theta": 1e6})},
    {"qwen2-vl-2b", "M-RoPE, 12+2 heads of 128",
     "Qwen/Qwen2-VL-2B-Instruct", CONFIG({
        "model_type": "qwen2_vl", "hidden_size": 1536, "num_attention_heads": 12,
        "num_key_value_heads": 2, "num_hidden_layers": 28})},
    {"chatglm3-6b", "interleaved, 64 of 128 rotated, 32+2 heads",
     "THUDM/chatglm3-6b zai-org/chatglm3-6b", CONFIG({
        "model_type": "chatglm", "multi_query_attention": true, "multi_query_group_num": 2,
        "seq_length": 8192})},
    {"baichuan2-7b", "plain RoPE, 32+32 heads of 128",
     "baichuan-inc/Baichuan2-7B-Base baichuan-inc/Baichuan2-7B-Chat", CONFIG({
        "model_type": "baichuan", "max_position_embeddings": 4096})},
    {"baichuan-13b", "ALiBi, 40 heads",
     "baichuan-inc/Baichuan-13B-Base baichuan-inc/Baichuan-13B-Chat", CONFIG({
        "model_type": "baichuan", "hidden_size": 5120, "num_attention_heads": 40,
        "num_hidden_layers": 40, "model_max_length": 4096})},
    {"gemma-3-4b", "two rotations, 8+4 heads of 256",
     "google/gemma-3-4b-it google/gemma-3-4b-pt", CONFIG({
        "model_type": "gemma3_text", "num_hidden_layers": 34, "sliding_window": 1024,
        "rope_scaling": {"rope_type": "linear", "factor": 8}})},
    {"phi-2", "32 of 80 rotated, 32+32 heads",
     "microsoft/phi-2", CONFIG({
        "model_type": "phi", "hidden_size": 2560, "num_hidden_layers": 32,
        "partial_rotary_factor": 0.4})},
    {"gpt-oss-20b", "YaRN, 64+8 heads of 64",
     "openai/gpt-oss-20b", CONFIG({
        "model_type": "gpt_oss", "num_hidden_layers": 24})},
    {"deepseek-v3", "MLA with YaRN, 128 heads of 128+64",
     "deepseek-ai/DeepSeek-V3 deepseek-ai/DeepSeek-V3-0324 deepseek-ai/DeepSeek-R1", CONFIG({
        "model_type": "deepseek_v3", "max_position_embeddings": 163840,
        "rope_scaling": {"rope_type": "yarn", "factor": 40, "mscale": 1, "mscale_all_dim": 1,
        "original_max_position_embeddings": 4096}})},
};
// clang-format on

const char *preset_config(const char *name) {
    for (int i = 0; i < COUNT_OF(presets); i++)
        if (pattern_matches(presets[i].name, name) || patterns_match(presets[i].hub_ids, name))
            return presets[i].config;
    return NULL;
}

const char *preset_near(const char *name) {
    char lower[64];
    snprintf(lower, sizeof lower, "%s", name);
    for (char *each = lower; *each; each++)
        *each = (char)tolower((unsigned char)*each);
    const char *nearest = NULL;
    int least = 4; /* edits; further off is no suggestion */
    for (int i = 0; i < COUNT_OF(presets); i++) {
        const int edits = strstr(lower, presets[i].name) ? 0 : text_edits(lower, presets[i].name);
        if (edits < least) {
            least = edits;
            nearest = presets[i].name;
        }
    }
    return nearest;
}

void model_print_presets(FILE *out) {
    fputs("\nMODEL is a config.json, params.json or .gguf file, its folder, or a preset:\n", out);
    for (int i = 0; i < COUNT_OF(presets); i++)
        fprintf(out, "  %-28s%s\n", presets[i].name, presets[i].summary);
}
