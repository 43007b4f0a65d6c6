/* A GGUF's keys: their other spellings, their defaults, and which of them are harmless. */
#pragma once

#include "model/architectures.h"
#include "model/reader.h"

typedef struct {
    reader *in;
    field all, name;    /* every key and RoPE tensor, and general.architecture */
    architecture rules; /* zeroed if the architecture is unknown */
    attention_rules attention;
    json *defaults;
    int layers;
} gguf;

/* Loads in->file, and finds its architecture. */
gguf gguf_open(reader *in);

/* Refuses the file for any key that was not used and could matter to the rotation. */
void gguf_check_unused(const gguf *from);

void gguf_close(gguf *from);

static inline bool gguf_is(const gguf *from, unsigned trait) { return from->rules.traits & trait; }
static inline bool gguf_is_known(const gguf *from) { return from->rules.names != NULL; }

/* The file's value under exactly this name, which does not count as used. `key` comes without the
 * architecture's name, as in "rope.freq_base", or is a tensor's name. */
field gguf_peek(const gguf *from, const char *key);

/* The value under any spelling of the key, or else the architecture's default. It counts as used,
 * and so does each other spelling that holds the same value. */
field gguf_key(const gguf *from, const char *key);

/* The same for a key that holds either one value for all layers, or a list. */
field gguf_layer_key(const gguf *from, const char *key, int layer);

/* A key for which sliding layers may have a value of their own, under its name and "_swa". */
field gguf_key_by_kind(const gguf *from, const char *key, bool slides);

/* Counts these keys as used, where they are known to have no effect. The list ends with NULL. */
void gguf_pass_over(const gguf *from, const char *const *keys);

/* Counts the key as used if it only repeats what is known already. */
void gguf_confirm(const gguf *from, const char *key, double known);
