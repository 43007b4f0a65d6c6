/* A GGUF's scaling of the frequencies, and its gain. */
#pragma once

#include "model/gguf_keys.h"

/* For a rope whose widths are known. */
void gguf_read_scaling(const gguf *from, bool slides, model_rope *rope);
