/* A config's scaling of the frequencies, and its M-RoPE sections. */
#pragma once

#include "model/config_lookup.h"

/* For a rope whose heads and base are read. `block` holds the layer's RoPE parameters. */
void config_read_scaling(const config *from, field block, model_rope *rope);
