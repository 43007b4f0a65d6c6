/* The GGUF container, versions 2 and 3: its metadata and its RoPE tensors. No weight is read. */
#pragma once

#include "model/reader.h"

#define GGUF_MAX_HEADER_BYTES (128 << 20) /* over all parts of a split file */
#define GGUF_MAX_KEYS 65536
#define GGUF_MAX_PARTS 1024

#define GGUF_DIVISORS "rope_freqs.weight"
#define GGUF_SHORT_FACTORS "rope_factors_short.weight"
#define GGUF_LONG_FACTORS "rope_factors_long.weight"

/* A new map from keys to values, and from those tensors' names to lists. in->file may be any part
 * of a split file. Long strings are cut, and long lists replaced by a word. */
json *gguf_load(reader *in);
