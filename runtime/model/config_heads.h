/* The heads of a config's layer, and the part of each that rotates. */
#pragma once

#include "model/config_lookup.h"

/* The head counts, the width of a head and the context length. */
void config_read_heads(const config *from, rope_spec *spec);

/* The rotated slice, its layout and its axes, for a rope whose heads and scaling are read. `block`
 * holds the layer's RoPE parameters. */
void config_read_slice(const config *from, field block, model_rope *rope);

/* MLA: the slice ends the query head, and one key of that width serves all heads. */
bool config_is_latent(const config *from);
void config_read_latent_width(const config *from, model_rope *rope);
