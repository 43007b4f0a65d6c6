#include "base/names.h"

const char *const dtype_names[] = {[ROPE_F32] = "f32",
                                   [ROPE_F16] = "f16",
                                   [ROPE_BF16] = "bf16",
                                   [ROPE_Q8_0] = "q8_0",
                                   [ROPE_Q4_0] = "q4_0"};

const char *const layout_names[] = {[ROPE_HALF] = "half", [ROPE_INTERLEAVED] = "interleaved"};

const char *const scheme_names[] = {
    [ROPE_SCALING_DEFAULT] = "default",
    [ROPE_SCALING_LINEAR] = "linear",
    [ROPE_SCALING_NTK] = "ntk",
    [ROPE_SCALING_DYNAMIC] = "dynamic",
    [ROPE_SCALING_QWEN_DYNAMIC] = "qwen_dynamic",
    [ROPE_SCALING_YARN] = "yarn",
    [ROPE_SCALING_LONGROPE] = "longrope",
    [ROPE_SCALING_LLAMA3] = "llama3",
    [ROPE_SCALING_PROPORTIONAL] = "proportional",
    [ROPE_SCALING_CUSTOM] = "custom",
};
