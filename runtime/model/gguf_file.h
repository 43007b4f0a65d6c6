/* The GGUF container, versions 2 and 3: its metadata and its RoPE tensors. No weight is read. */
#pragma once

#include "model/reader.h"

/* The first three hold over all parts of a split file. */
#define GGUF_MAX_HEADER_BYTES (64 << 20)
#define GGUF_MAX_KEYS 2048
#define GGUF_MAX_TENSORS 65536
#define GGUF_MAX_PARTS 1024

#define GGUF_DIVISORS "rope_freqs.weight"
#define GGUF_SHORT_FACTORS "rope_factors_short.weight"
#define GGUF_LONG_FACTORS "rope_factors_long.weight"
#define GGUF_ROPE_TENSORS GGUF_DIVISORS " " GGUF_SHORT_FACTORS " " GGUF_LONG_FACTORS

/* A new map from keys to values, and from those tensors' names to lists. in->file may be any part
 * of a split file. Long strings are cut, and long lists replaced by a word. Any other tensor whose
 * name speaks of a rotation is in the map too, with a word for its value. */
json *gguf_load(reader *in);
