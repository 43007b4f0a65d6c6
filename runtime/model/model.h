/* A model's position encoding, read from a file, a preset or flags. */
#pragma once

#include "base/json.h"
#include "base/options.h"
#include "lib/api.h"

#define MODEL_MAX_ROPES 8

/* One rotation. An ALiBi model has exactly one, with spec.alibi_max_bias set. */
typedef struct {
    rope_spec spec;  /* valid, defaults spelled out, seq_len 0; its lists belong to the model */
    bool shared_key; /* MLA: K is one row that holds just the rotated slice */
} model_rope;

typedef struct {
    char name[128];  /* for people: valid UTF-8, one line, and no folder of the user's in it */
    bool is_default; /* neither a model nor a shape flag was given */
    int rope_count;
    model_rope ropes[MODEL_MAX_ROPES];
} model;

/* The flags that describe or override a model. */
extern const option_info model_options[];

/* `source` is a config.json, a folder, a .gguf file, a preset's name or NULL. Where --layout lists
 * both layouts, the model keeps its own. */
model *model_load(const char *source, const options *flags, failure *why);
void model_free(model *loaded);

/* For result.json: {"name", "layers": [a rope's index or -1 for each layer], "specs": [...]}. Each
 * spec holds the rope_spec fields that are set, under their C names, with enums as words. */
json *model_record(const model *loaded);
