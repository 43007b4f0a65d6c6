/* A model's JSON file, read as the code that loads it reads it: the config.json of transformers,
 * MLX or diffusers, or the params.json of Meta or Mistral. */
#pragma once

#include "model/reader.h"

void config_read(reader *in, json *root);

#define CONFIG_MAX_BYTES (8 << 20)

/* Parses within limits and with nothing lost: a new map, or NULL after a refusal. `text` ends with
 * a zero byte. */
json *config_parse(reader *in, const char *text, size_t length);
