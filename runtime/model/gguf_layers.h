/* Which of a GGUF's layers slide, which rotate, and what heads they have. */
#pragma once

#include "model/gguf_keys.h"

/* Sets from->layers, and refuses a file whose keys turn the rotation off. */
void gguf_count_layers(gguf *from);

/* Whether some layers may have a sliding window, and so a rotation of their own. */
bool gguf_has_sliding(const gguf *from);

bool gguf_slides(const gguf *from, int layer);

/* For a layer with heads: whether it has a rotation or ALiBi. */
bool gguf_rotates(const gguf *from, int layer);

bool gguf_is_recurrent(const gguf *from, int layer);

/* mllama lists the layers that attend to an image instead of the text. */
bool gguf_attends_across(const gguf *from, int layer);

/* False for a layer with no heads, which has no attention. */
bool gguf_read_heads(const gguf *from, int layer, bool slides, rope_spec *spec);
