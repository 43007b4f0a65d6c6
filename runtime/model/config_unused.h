/* Decides about the keys of a config that reading did not use. */
#pragma once

#include "model/config_lookup.h"

/* Passes the keys that are harmless or agree with what was read, and refuses the file for the rest.
 * `layer_types` has the type of each layer as a key. */
void config_check_unused(const config *from, field root, const json *layer_types);

/* The same for the attention, once it has been read. */
void config_check_attention_keys(config *from);
