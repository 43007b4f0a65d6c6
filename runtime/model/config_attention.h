/* Each layer's attention in a config, by the "attention" rows of families.json. */
#pragma once

#include "model/config_lookup.h"

/* Call this once the rotation has been read. A fault refuses only the attention. */
void config_read_attention(const config *read);
