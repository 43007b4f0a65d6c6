/* The defaults are those of the config classes of transformers 5.17.0, or of the code that the
 * model ships with. */
#include "model/families.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define MLA(plain, rotated) "'qk_nope_head_dim': " #plain ", 'qk_rope_head_dim': " #rotated
#define BLOCK(members) "'rope_parameters': {" members "}"
#define TRAINED(length) "'original_max_position_embeddings': " #length
#define GEMMA4                                                                                     \
    "'period': 6, 'global_head_dim': 512, 'rope_parameters': {"                                    \
    "'sliding_attention': {'rope_theta': 1e4}, 'full_attention': "                                 \
    "{'rope_type': 'proportional', 'partial_rotary_factor': 0.25, 'rope_theta': 1e6}}"

/* model_type, {hidden size, query heads, key heads, head size, layers, positions, base}, ... */
const family families[] = {
    {"afmoe",
     {2048, 16, 0, 128, 32, 16384, 1e4},
     HALF | SLIDING_ONLY,
     "'global_attn_every_n_layers': 4"},
    {"apertus",
     {4096, 32, 0, 0, 32, 65536, 12000000},
     HALF,
     BLOCK("'rope_theta': 12e6, "
           "'rope_type': 'llama3', 'factor': 8, 'low_freq_factor': 1, "
           "'high_freq_factor': 4, " TRAINED(8192))},
    {"arcee", {2560, 32, 0, 0, 32, 4096, 1e4}, HALF, ""},
    {"aria_text", {4096, 32, 0, 0, 32, 2048, 1e4}, HALF, ""},
    {"axk1",
     {7168, 64, 64, 0, 61, 32768, 1e4},
     DEINTERLEAVES,
     MLA(128, 64) ", 'rope_interleave': true"},
    {"axk2", {2048, 32, 32, 0, 48, 131072, 1e4}, DEINTERLEAVES, MLA(64, 32)},
    {"bamba",
     {4096, 32, 8, 0, 32, 262144, 1e4},
     HALF | PARTIAL,
     "'rope_parameters': {'partial_rotary_factor': 0.5}, 'partial_rotary_factor': 0.5, "
     "'attn_layer_indices': []"},
    {"bitnet", {2560, 20, 5, 0, 30, 2048, 5e5}, HALF, ""},
    {"blt_global_transformer", {2048, 16, 0, 0, 25, 4096, 5e5}, INTERLEAVED, ""},
    {"blt_local_decoder", {1024, 16, 0, 0, 9, 24576, 5e5}, INTERLEAVED, ""},
    {"blt_local_encoder", {1024, 16, 0, 0, 1, 24576, 5e5}, INTERLEAVED, ""},
    {"blt_patcher", {768, 12, 0, 0, 14, 8192, 1e4}, INTERLEAVED, ""},
    {"chameleon", {4096, 32, 32, 0, 32, 4096, 1e4}, HALF, ""},
    {"codegen",
     {4096, 16, 0, 0, 28, 2048, 1e4},
     INTERLEAVED | PARTIAL,
     "'rotary_dim': 64, 'fixed': true"},
    {"cohere", {8192, 64, 0, 0, 40, 8192, 5e5}, INTERLEAVED, ""},
    {"cohere2",
     {8192, 64, 0, 0, 40, 8192, 1e4},
     INTERLEAVED | SLIDING_ONLY,
     "'sliding_window_pattern': 4"},
    {"cohere2_moe",
     {8192, 64, 0, 128, 40, 8192, 1e4},
     INTERLEAVED | SLIDING_ONLY,
     "'sliding_window_pattern': 4, 'refuses': ['first_k_dense_replace', 'rope_scaling']"},
    {"cosmos3_edge_text",
     {2048, 16, 8, 128, 28, 131072, 1e8},
     HALF | MROPE_DEALT,
     BLOCK("'rope_theta': 1e8") ", 'mrope_section': [24, 20, 20]"},
    {"csm", {2048, 32, 8, 0, 16, 2048, 5e5}, HALF, ""},
    {"csm_depth_decoder_model", {1024, 8, 2, 0, 4, 33, 5e5}, HALF, ""},
    {"cwm",
     {6144, 48, 8, 128, 64, 131072, 1e6},
     HALF,
     BLOCK("'rope_theta': 1e6, "
           "'rope_type': 'llama3', 'factor': 16, 'low_freq_factor': 1, "
           "'high_freq_factor': 4, " TRAINED(8192))},
    {"dbrx", {2048, 16, 0, 0, 24, 2048, 1e4}, HALF, "'attn_config': {'kv_n_heads': 1}"},
    {"deepseek_ocr2_encoder", {4096, 32, 32, 0, 32, 32768, 1e4}, HALF, ""},
    {"deepseek_ocr2_text", {4096, 32, 0, 0, 32, 2048, 1e4}, HALF, ""},
    {"deepseek_v2", {4096, 32, 0, 0, 32, 2048, 1e4}, INTERLEAVED, MLA(128, 64)},
    {"deepseek_v3 kimi_k2",
     {7168, 128, 128, 0, 61, 4096, 1e4},
     DEINTERLEAVES,
     MLA(128, 64) ", 'rope_interleave': true"},
    {"deepseek_v32", {7168, 128, 128, 0, 61, 163840, 1e4}, DEINTERLEAVES, MLA(128, 64)},
    {"dia_decoder", {2048, 16, 4, 128, 18, 3072, 1e4}, HALF, ""},
    {"dia_encoder", {1024, 16, 16, 128, 12, 1024, 1e4}, HALF, ""},
    {"diffllama", {2048, 32, 0, 0, 16, 2048, 1e4}, HALF, ""},
    {"diffusion_gemma_text",
     {2304, 8, 4, 256, 30, 131072, 1e4},
     HALF | PARTIAL | FULL_LAST,
     GEMMA4},
    {"doge", {1024, 8, 0, 0, 32, 2048, 1e4}, HALF, ""},
    {"dots1", {4608, 32, 32, 0, 62, 2048, 1e4}, HALF, ""},
    {"emu3_text_model emu3", {4096, 32, 8, 0, 32, 9216, 1e6}, HALF, ""},
    {"ernie4_5", {1024, 16, 2, 128, 18, 131072, 5e5}, INTERLEAVED, ""},
    {"ernie4_5_moe", {2560, 20, 4, 0, 28, 131072, 5e5}, INTERLEAVED, ""},
    {"esm",
     {768, 12, 0, 0, 12, 1026, 1e4},
     HALF,
     "'position_embedding_type': 'absolute', 'needs': {'position_embedding_type': 'rotary'}"},
    {"esmc", {2560, 40, 0, 0, 80, 2048, 1e4}, HALF, ""},
    {"eurobert", {768, 12, 0, 0, 12, 8192, 1e4}, HALF, ""},
    {"evolla", {4096, 32, 8, 0, 32, 8192, 5e5}, HALF, ""},
    {"exaone4",
     {4096, 32, 32, 0, 32, 2048, 1e4},
     HALF | SLIDING_ONLY,
     "'sliding_window_pattern': 4, 'sliding_window': 4096"},
    {"exaone_moe",
     {4096, 32, 32, 0, 32, 2048, 1e4},
     HALF | SLIDING_ONLY,
     "'sliding_window_pattern': 4, 'sliding_window': 4096"},
    {"falcon", {4544, 71, 0, 0, 32, 2048, 1e4}, HALF, "'alibi': false, 'multi_query': true"},
    {"falcon_h1", {4096, 32, 8, 0, 32, 8192, 1e4}, HALF, ""},
    {"flex_olmo", {4096, 32, 0, 0, 32, 4096, 5e5}, HALF, ""},
    {"gemma", {3072, 16, 16, 256, 28, 8192, 1e4}, HALF, ""},
    {"gemma2", {2304, 8, 4, 256, 26, 8192, 1e4}, HALF, ""},
    {"gemma3_text",
     {2304, 8, 4, 256, 26, 131072, 1e6},
     HALF | TWO_ROPES,
     "'rope_local_base_freq': 1e4, 'sliding_window_pattern': 6"},
    {"gemma3n_text",
     {2048, 8, 2, 256, 35, 32768, 1e6},
     HALF | TWO_ROPES,
     "'rope_local_base_freq': 1e4, 'period': 5"},
    {"gemma4_text", {2304, 8, 4, 256, 30, 131072, 1e4}, HALF | FULL_LAST, GEMMA4},
    {"gemma4_unified_text", {2304, 8, 4, 256, 30, 262144, 1e4}, HALF | FULL_LAST, GEMMA4},
    {"glm",
     {4096, 32, 2, 128, 40, 131072, 1e4},
     INTERLEAVED | PARTIAL,
     "'partial_rotary_factor': 0.5"},
    {"glm4",
     {4096, 32, 2, 128, 40, 131072, 1e4},
     INTERLEAVED | PARTIAL,
     "'partial_rotary_factor': 0.5"},
    {"glm4_moe", {4096, 96, 8, 0, 46, 131072, 1e4}, HALF | PARTIAL, "'partial_rotary_factor': 0.5"},
    {"glm4_moe_lite",
     {2048, 20, 20, 0, 47, 202752, 1e4},
     DEINTERLEAVES,
     MLA(192, 64) ", 'rope_interleave': true"},
    {"glm4v_moe_text",
     {4096, 96, 8, 0, 46, 65536, 1e4},
     HALF | PARTIAL,
     "'partial_rotary_factor': 0.5, 'mrope_section': [8, 12, 12]"},
    {"glm4v_text",
     {4096, 32, 2, 0, 40, 32768, 1e4},
     INTERLEAVED | PARTIAL,
     "'mrope_section': [8, 12, 12]"},
    {"glm_image_text",
     {4096, 32, 2, 0, 40, 131072, 1e4},
     HALF | PARTIAL,
     "'mrope_section': [8, 12, 12]"},
    {"glm_moe_dsa", {6144, 64, 64, 0, 78, 202752, 1e4}, DEINTERLEAVES, MLA(192, 64)},
    {"glm_ocr_text",
     {1024, 16, 8, 0, 16, 131072, 1e4},
     INTERLEAVED | PARTIAL,
     "'mrope_section': [8, 12, 12]"},
    {"glmasr_encoder",
     {1280, 20, 0, 0, 32, 1500, 1e4},
     HALF | PARTIAL,
     "'partial_rotary_factor': 0.5"},
    {"gpt_neox",
     {6144, 64, 0, 0, 44, 2048, 1e4},
     HALF | PARTIAL,
     "'rotary_emb_base': 1e4, 'rotary_pct': 0.25"},
    {"gpt_neox_japanese",
     {2560, 32, 0, 0, 32, 2048, 1e4},
     HALF | PARTIAL,
     "'rotary_emb_base': 1e4, 'rotary_pct': 1"},
    {"gpt_oss",
     {2880, 64, 8, 64, 36, 131072, 150000},
     HALF,
     BLOCK("'rope_type': 'yarn', 'factor': 32, 'truncate': false, " TRAINED(4096))},
    {"gptj",
     {4096, 16, 0, 0, 28, 2048, 1e4},
     INTERLEAVED | PARTIAL,
     "'rotary_dim': 64, 'fixed': true"},
    {"granite", {4096, 32, 0, 0, 32, 2048, 1e4}, HALF, ""},
    {"granite4_vision_text", {4096, 32, 0, 0, 32, 2048, 1e4}, HALF, ""},
    {"granite_swa", {2560, 20, 4, 0, 24, 8192, 1e4}, HALF, "'layer_rope_theta': null"},
    {"granitemoe", {4096, 32, 0, 0, 32, 2048, 1e4}, HALF, ""},
    {"granitemoe_swa", {4096, 32, 0, 0, 32, 2048, 1e4}, HALF, "'layer_rope_theta': null"},
    {"granitemoehybrid",
     {4096, 32, 0, 0, 32, 2048, 1e4},
     HALF,
     "'needs': {'position_embedding_type': 'rope'}"},
    {"granitemoeshared", {4096, 32, 0, 0, 32, 2048, 1e4}, HALF, ""},
    {"helium", {2560, 20, 20, 128, 24, 4096, 1e5}, INTERLEAVED, ""},
    {"higgs_audio_v2",
     {3072, 24, 8, 128, 28, 2048, 1e4},
     HALF,
     BLOCK("'rope_theta': 5e5, "
           "'rope_type': 'llama3', 'factor': 32, 'low_freq_factor': 0.125, "
           "'high_freq_factor': 0.5, " TRAINED(1024))},
    {"hrm_text", {1536, 12, 0, 128, 0, 2048, 1e4}, HALF, ""},
    {"hunyuan_v1_dense", {4096, 32, 0, 0, 32, 2048, 1e4}, HALF | ALPHA_IS_NTK, ""},
    {"hunyuan_v1_moe", {4096, 32, 0, 0, 32, 2048, 1e4}, HALF | ALPHA_IS_NTK, ""},
    {"hy_v3", {4096, 64, 8, 128, 80, 131072, 11158840}, HALF, ""},
    {"hy_v4", {2816, 32, 0, 0, 34, 262144, 1e4}, HALF, MLA(192, 64)},
    {"hyperclovax", {4096, 32, 0, 0, 32, 2048, 1e4}, HALF, ""},
    {"idefics", {4096, 32, 0, 0, 32, 2048, 1e4}, HALF, ""},
    {"jais2", {3328, 26, 0, 0, 32, 8192, 1e4}, HALF, ""},
    {"jetmoe", {2048, 32, 16, 0, 12, 4096, 1e4}, HALF, "'kv_channels': 128"},
    {"jina_embeddings_v3", {1024, 16, 0, 0, 24, 8194, 2e4}, HALF, ""},
    {"kyutai_speech_to_text", {2048, 32, 0, 0, 48, 750, 1e4}, HALF, ""},
    {"laguna",
     {2048, 48, 8, 128, 40, 131072, 1e4},
     HALF | PARTIAL,
     BLOCK("'full_attention': {'rope_theta': 5e5, 'partial_rotary_factor': 0.5}, "
           "'sliding_attention': {'rope_theta': 1e4, 'partial_rotary_factor': 1}") ", "
                                                                                   "'num_attention_"
                                                                                   "heads_per_"
                                                                                   "layer': null"},
    {"lasr_encoder", {512, 8, 0, 0, 17, 10000, 1e4}, HALF, ""},
    {"lfm2", {2560, 32, 8, 0, 32, 128000, 1e6}, HALF, "'full_attn_idxs': null"},
    {"lfm2_moe", {2048, 32, 8, 0, 32, 128000, 1e6}, HALF, "'full_attn_idxs': null"},
    {"llama", {4096, 32, 0, 0, 32, 2048, 1e4}, HALF, ""},
    {"llama4_text",
     {5120, 40, 8, 128, 48, 131072, 5e5},
     INTERLEAVED,
     "'no_rope_layer_interval': 4"},
    {"longcat_flash", {6144, 64, 0, 0, 28, 131072, 1e7}, DEINTERLEAVES, MLA(128, 64)},
    {"mellum",
     {2304, 32, 4, 128, 28, 131072, 1e4},
     HALF | PARTIAL,
     BLOCK("'full_attention': {'rope_theta': 5e5}, 'sliding_attention': {'rope_theta': 1e4}")},
    {"mimi", {512, 8, 8, 0, 8, 8000, 1e4}, HALF, ""},
    {"mimo_v2_flash",
     {4096, 64, 4, 192, 48, 131072, 5e6},
     HALF | PARTIAL | FULL_AT_0,
     BLOCK("'full_attention': {}, 'sliding_attention': {}") ", 'partial_rotary_factor': 0.334, "
                                                            "'swa_rope_theta': 1e4, "
                                                            "'sliding_key_multiple': 2, 'period': "
                                                            "6, 'hybrid_layer_pattern': null"},
    {"minicpm3", {2560, 40, 40, 0, 62, 32768, 1e4}, HALF, MLA(64, 32)},
    {"minimax",
     {4096, 32, 8, 0, 32, 131072, 1e6},
     HALF | LINEAR_REST | FULL_FIRST,
     "'period': 2, 'refuses': ['rotary_dim']"},
    {"minimax_m2", {3072, 48, 8, 128, 62, 196608, 5e6}, HALF | PARTIAL, ""},
    {"minimax_m3_vl_text", {6144, 64, 4, 128, 60, 524288, 5e6}, HALF | PARTIAL, ""},
    {"ministral", {4096, 32, 8, 0, 32, 131072, 1e4}, HALF, ""},
    {"ministral3",
     {4096, 32, 8, 128, 34, 262144, 1e4},
     HALF,
     BLOCK("'rope_type': 'yarn', 'rope_theta': 1e6, 'factor': 16, 'mscale': 1, "
           "'mscale_all_dim': 1, " TRAINED(16384))},
    {"mistral", {4096, 32, 8, 0, 32, 131072, 1e4}, HALF, ""},
    {"mistral4",
     {4096, 32, 32, 0, 36, 1048576, 1e4},
     DEINTERLEAVES,
     BLOCK("'rope_theta': 1e4, "
           "'rope_type': 'yarn', 'factor': 128, 'mscale': 1, 'mscale_all_dim': 1, " TRAINED(
               8192)) ", " MLA(64, 64) ", 'rope_interleave': true"},
    {"mixtral", {4096, 32, 8, 0, 32, 131072, 1e6}, HALF, ""},
    {"mllama_text_model mllama",
     {4096, 32, 8, 0, 40, 131072, 5e5},
     HALF,
     "'cross_attention_layers': [3, 8, 13, 18, 23, 28, 33, 38]"},
    {"modernbert",
     {768, 12, 0, 0, 22, 8192, 1e4},
     HALF | TWO_ROPES | SCALES_BOTH | FULL_FIRST,
     "'global_rope_theta': 16e4, 'local_rope_theta': 1e4, 'global_attn_every_n_layers': 3"},
    {"modernbert-decoder",
     {768, 12, 0, 0, 22, 8192, 1e4},
     HALF | TWO_ROPES | SCALES_BOTH | FULL_FIRST,
     "'global_rope_theta': 16e4, 'local_rope_theta': 1e4, 'global_attn_every_n_layers': 3"},
    {"moshi", {4096, 32, 0, 0, 32, 3000, 1e4}, HALF, ""},
    {"muse_glimmer_assistant", {6656, 32, 8, 128, 5, 131072, 5e5}, HALF, ""},
    {"muse_glimmer_text",
     {6656, 32, 2, 128, 52, 131072, 1e4},
     HALF,
     "'layer_rope_theta': null, 'requires': ['layer_rope_theta']"},
    {"nemotron", {6144, 48, 0, 0, 32, 4096, 1e4}, HALF | PARTIAL, "'partial_rotary_factor': 0.5"},
    {"nomic_bert",
     {768, 12, 0, 0, 12, 2048, 1e3},
     HALF | PARTIAL,
     "'rotary_emb_base': 1e3, 'refuses': ['rotary_emb_interleaved', 'rotary_emb_scale_base', "
     "'rotary_scaling_factor']"},
    {"olmo", {4096, 32, 0, 0, 32, 2048, 1e4}, HALF, ""},
    {"olmo2", {4096, 32, 0, 0, 32, 2048, 1e4}, HALF, ""},
    {"olmo3", {4096, 32, 0, 0, 32, 2048, 5e5}, HALF | TWO_ROPES, "'period': 4"},
    {"olmo_hybrid",
     {3840, 30, 0, 0, 32, 65536, 1e4},
     HALF | LINEAR_REST | NULL_BASE_OFF,
     "'period': 4"},
    {"olmoe", {2048, 16, 0, 0, 16, 4096, 1e4}, HALF, ""},
    {"openai_privacy_filter",
     {640, 14, 2, 64, 8, 131072, 150000},
     INTERLEAVED,
     BLOCK("'rope_type': 'yarn', 'factor': 32, 'truncate': false, " TRAINED(4096))},
    {"paddleocr_vl_text",
     {1024, 16, 2, 128, 18, 131072, 5e5},
     HALF,
     "'mrope_section': [16, 24, 24]"},
    {"persimmon", {4096, 64, 0, 0, 36, 16384, 1e4}, HALF | PARTIAL, "'partial_rotary_factor': 0.5"},
    {"phi", {2048, 32, 0, 0, 24, 2048, 1e4}, HALF | PARTIAL, "'partial_rotary_factor': 0.5"},
    {"phi3 phi3_v",
     {3072, 32, 0, 0, 32, 4096, 1e4},
     HALF | PARTIAL | YARN_IS_LONGROPE,
     "'original_max_position_embeddings': 4096"},
    {"phi4_multimodal phi4mm",
     {3072, 32, 8, 0, 32, 131072, 1e4},
     HALF | PARTIAL | YARN_IS_LONGROPE,
     "'original_max_position_embeddings': 4096"},
    {"phimoe", {4096, 32, 8, 0, 32, 131072, 1e6}, HALF, "'short_mscale': null"},
    {"qwen2", {4096, 32, 32, 0, 32, 32768, 1e4}, HALF, ""},
    {"qwen2_5_omni_talker",
     {3584, 28, 4, 128, 28, 32768, 1e6},
     HALF,
     "'mrope_section': [16, 24, 24]"},
    {"qwen2_5_omni_text", {3584, 28, 4, 0, 28, 32768, 1e6}, HALF, "'mrope_section': [16, 24, 24]"},
    {"qwen2_5_vl_text", {8192, 64, 8, 0, 80, 32768, 1e6}, HALF, "'mrope_section': [16, 24, 24]"},
    {"qwen2_moe", {2048, 16, 16, 0, 24, 32768, 1e4}, HALF, ""},
    {"qwen2_vl_text", {8192, 64, 8, 0, 80, 32768, 1e6}, HALF, "'mrope_section': [16, 24, 24]"},
    {"qwen3", {4096, 32, 32, 128, 32, 32768, 1e4}, HALF, ""},
    {"qwen3_5_moe_text",
     {2048, 16, 2, 256, 40, 32768, 1e4},
     HALF | PARTIAL | MROPE_DEALT | LINEAR_REST,
     "'partial_rotary_factor': 0.25, 'mrope_section': [11, 11, 10], 'full_attention_interval': 4"},
    {"qwen3_5_text",
     {4096, 16, 4, 256, 32, 32768, 1e4},
     HALF | PARTIAL | MROPE_DEALT | LINEAR_REST,
     "'partial_rotary_factor': 0.25, 'mrope_section': [11, 11, 10], 'full_attention_interval': 4"},
    {"qwen3_moe", {2048, 32, 4, 0, 24, 32768, 1e4}, HALF, ""},
    {"qwen3_next",
     {2048, 16, 2, 256, 48, 32768, 1e4},
     HALF | PARTIAL | LINEAR_REST,
     "'partial_rotary_factor': 0.25, 'full_attention_interval': 4"},
    {"qwen3_omni_moe_talker_code_predictor", {1024, 16, 8, 128, 5, 32768, 1e4}, HALF, ""},
    {"qwen3_omni_moe_talker_text",
     {1024, 16, 2, 0, 20, 32768, 1e4},
     HALF | MROPE_DEALT,
     "'mrope_section': [24, 20, 20]"},
    {"qwen3_omni_moe_text",
     {2048, 28, 4, 0, 28, 32768, 1e6},
     HALF | MROPE_DEALT,
     "'mrope_section': [24, 20, 20]"},
    {"qwen3_vl_moe_text",
     {2048, 16, 16, 0, 24, 128000, 5e5},
     HALF | MROPE_DEALT,
     "'mrope_section': [24, 20, 20]"},
    {"qwen3_vl_text",
     {4096, 32, 32, 128, 32, 128000, 5e5},
     HALF | MROPE_DEALT,
     "'mrope_section': [24, 20, 20]"},
    {"qwen4_exp_text",
     {2048, 16, 2, 256, 40, 32768, 1e4},
     HALF | PARTIAL | MROPE_DEALT | LINEAR_REST,
     "'mrope_section': [11, 11, 10], 'full_attention_interval': 4"},
    {"recurrent_gemma",
     {2560, 10, 0, 0, 26, 0, 1e4},
     HALF | PARTIAL,
     "'partial_rotary_factor': 0.5, 'block_types': ['recurrent', 'recurrent', 'attention']"},
    {"roformer",
     {768, 12, 0, 0, 12, 1536, 1e4},
     INTERLEAVED,
     "'fixed': true, 'refuses': ['rotary_value']"},
    {"seed_oss", {4096, 80, 8, 128, 64, 524288, 1e4}, HALF, ""},
    {"smollm3", {2048, 16, 4, 0, 36, 32768, 2e6}, HALF, "'no_rope_layer_interval': 4"},
    {"solar_open", {4096, 64, 8, 128, 48, 131072, 1e6}, HALF | PARTIAL, ""},
    {"stablelm", {2560, 32, 32, 0, 32, 4096, 1e4}, HALF | PARTIAL, "'partial_rotary_factor': 0.25"},
    {"starcoder2", {3072, 24, 2, 0, 30, 4096, 1e4}, HALF, ""},
    {"step3p5",
     {4096, 64, 8, 128, 45, 128000, 1e4},
     HALF | PARTIAL,
     "'requires': ['rope_parameters', 'layer_types'], 'refuses': ['attention_other_setting']"},
    {"t5_gemma_module", {2304, 8, 4, 256, 26, 8192, 1e4}, HALF, ""},
    {"t5gemma2_decoder",
     {2304, 8, 4, 256, 26, 131072, 1e6},
     HALF | TWO_ROPES,
     "'rope_local_base_freq': 1e4, 'sliding_window_pattern': 6"},
    {"t5gemma2_text",
     {2304, 8, 4, 256, 26, 131072, 1e6},
     HALF | TWO_ROPES,
     "'rope_local_base_freq': 1e4, 'sliding_window_pattern': 6"},
    {"timesfm2_5", {1280, 16, 16, 80, 20, 16384, 1e4}, HALF, ""},
    {"vaultgemma", {2304, 8, 4, 256, 26, 8192, 1e4}, HALF, ""},
    {"voxtral_realtime_encoder", {1280, 32, 0, 64, 32, 1500, 1e4}, HALF, ""},
    {"voxtral_realtime_text", {4096, 32, 8, 0, 32, 131072, 1e4}, HALF, ""},
    {"youtu",
     {2048, 16, 16, 0, 32, 131072, 1e4},
     DEINTERLEAVES,
     MLA(128, 64) ", 'rope_interleave': true"},
    {"zamba2",
     {2560, 32, 0, 0, 54, 4096, 1e4},
     HALF,
     "'attention_head_dim': 160, 'layers_block_type': null, 'needs': {'use_mem_rope': true}, "
     "'refuses': ['use_long_context']"},
    {"zaya",
     {2048, 8, 2, 128, 40, 131072, 1e4},
     HALF | PARTIAL,
     BLOCK(
         "'hybrid': {'rope_theta': 5e6, 'partial_rotary_factor': 0.5}, "
         "'hybrid_sliding': {'rope_theta': 1e4, 'partial_rotary_factor': 0.5}") ", 'block_types': "
                                                                                "['hybrid']"},

    /* Models that ship their own code. */
    {"baichuan",
     {4096, 32, 0, 0, 32, 0, 1e4},
     HALF | BAICHUAN,
     "'fixed': true, 'model_max_length': 4096"},
    {"chatglm",
     {4096, 32, 0, 0, 28, 0, 1e4},
     INTERLEAVED | PARTIAL,
     "'fixed': true, 'kv_channels': 128, 'partial_rotary_factor': 0.5, 'rope_ratio': 1, "
     "'seq_length': 2048, 'multi_query_group_num': 1, 'refuses': ['position_encoding_2d', "
     "'inner_hidden_size']"},
    {"deepseek exaone internlm2 internlm3 mimo minicpm orion xverse",
     {0, 0, 0, 0, 0, 0, 1e4},
     HALF,
     ""},
    {"internlm", {4096, 32, 0, 0, 32, 2048, 1e4}, HALF, "'fixed': true, 'refuses': ['rotary']"},
    {"qwen",
     {4096, 32, 0, 0, 32, 8192, 1e4},
     HALF | PARTIAL,
     "'kv_channels': 128, 'rotary_emb_base': 1e4, 'rotary_pct': 1, 'use_dynamic_ntk': true, "
     "'seq_length': null"},

    {"bloom", {64, 8, 0, 0, 2, 0, 0}, ALIBI, "'seq_length': null"},
    {"mpt", {2048, 16, 0, 0, 24, 2048, 0}, ALIBI, "'attn_config': {'alibi': true}"},
    {0},
};

/* Wrappers whose text_config may leave out its model_type, which is not the wrapper's plus _text.
 */
static const struct {
    const char *wrappers, *type;
} wrapped[] = {
    {"llava llava_next llava_next_video video_llava vipllava idefics3 smolvlm janus deepseek_vl "
     "voxtral",
     "llama"},
    {"llava_onevision internvl got_ocr2 qwen2_audio ovis2", "qwen2"},
    {"idefics2 mistral3", "mistral"},
    {"aya_vision cohere2_vision", "cohere2"},
    {"paligemma", "gemma"},
    {"fuyu", "persimmon"},
    {"kimi_k25", "deepseek_v3"},
};

static const struct {
    const char *types, *reason;
} refusals[] = {
    {"gpt2 gpt_neo gpt_bigcode openai-gpt opt biogpt xglm bert roberta xlm-roberta distilbert "
     "albert electra camembert bart mbart whisper clip_text_model siglip_text_model vit",
     "adds absolute positions to its input and has no rotation"},
    {"t5 mt5 umt5 mpnet deberta deberta-v2", "learns a relative bias and has no rotation"},
    {"jamba nemotron_h kimi_linear glm5_next glm5_next_text mamba mamba2 falcon_mamba rwkv zamba",
     "has no rotation"},
    {"nanochat", "turns its pairs the other way, which only rope_args.inverse does"},
    {"deepseek_v4", "has rotations of its own for compressed keys"},
    {"ernie4_5_vl_moe ernie4_5_vl_moe_text ernie4_5_moe_vl cohere_compass cohere_compass_text "
     "hunyuan_vl hunyuan_vl_text neomme",
     "shares its pairs among position axes in a way of its own"},
    {"qwen2_5_omni_dit clvp wav2vec2-conformer wav2vec2-bert seamless_m4t moonshine "
     "moonshine_streaming",
     "is a speech model with rules of its own"},
    {"pixtral dinov3_vit vjepa2 sam2_video sam3_vit_model mlcd mlcd_vision_model",
     "rotates by positions in an image"},
};

static const family *find_exactly(const char *type) {
    for (const family *each = families; each->types; each++)
        if (text_among(type, each->types))
            return each;
    return NULL;
}

const family *family_find(const char *type) {
    for (int i = 0; i < COUNT_OF(wrapped); i++)
        if (text_among(type, wrapped[i].wrappers))
            return find_exactly(wrapped[i].type);
    const family *found = find_exactly(type);
    char *text_type = text_format("%s_text", type);
    found = found ? found : find_exactly(text_type);
    free(text_type);
    return found;
}

const char *family_refusal(const char *type) {
    for (int i = 0; i < COUNT_OF(refusals); i++)
        if (text_among(type, refusals[i].types))
            return refusals[i].reason;
    return NULL;
}

json *family_defaults(const family *known) {
    char *text = text_format("{%s}", known->more);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    failure why;
    json *defaults = json_parse(text, strlen(text), known->types, &why);
    free(text);
    const struct {
        const char *key;
        double value;
    } shape[] = {{"hidden_size", known->shape.hidden_size},
                 {"num_attention_heads", known->shape.q_heads},
                 {"num_key_value_heads", known->shape.kv_heads},
                 {"head_dim", known->shape.head_dim},
                 {"num_hidden_layers", known->shape.layers},
                 {"max_position_embeddings", known->shape.max_position},
                 {"rope_theta", known->shape.base}};
    for (int i = 0; i < COUNT_OF(shape); i++)
        if (shape[i].value > 0)
            json_set(defaults, shape[i].key, json_new_number(shape[i].value));
    return defaults;
}
