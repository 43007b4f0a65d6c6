/* Which layers of a config rotate, and of what type they are. */
#pragma once

#include "model/config_lookup.h"

#define ROTATING_LAYER_TYPES                                                                       \
    "full_attention sliding_attention chunked_attention attention hybrid hybrid_sliding "          \
    "deepseek_sparse_attention qwen_sparse_attention minimax_m3_sparse"

int config_count_layers(const config *from);

/* Makes this the layer being read, and says whether it rotates. */
bool config_enter_layer(config *from, int layer, int count);
