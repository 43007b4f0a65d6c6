/* Each layer's attention in a GGUF. */
#pragma once

#include "model/gguf_keys.h"

/* Call this once the rotation has been read. A fault refuses only the attention. */
void gguf_read_attention(const gguf *read);
