/* A config's block of RoPE parameters, and the base of its frequencies. */
#pragma once

#include "model/config_lookup.h"

/* Sets from->block and from->keyed_block. */
void config_find_block(config *from);

/* The RoPE parameters of the layer being read, which may be absent. Sets the rope's name. */
field config_layer_block(const config *from, model_rope *rope);

/* The base of the sliding layers, in a family that has a key for it. */
field config_local_base(const config *from);

void config_read_base(const config *from, field block, rope_spec *spec);
