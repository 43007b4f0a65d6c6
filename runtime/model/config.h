/* A model's JSON file, read as the code that loads it reads it: the config.json of transformers,
 * MLX or diffusers, or the params.json of Meta or Mistral. */
#pragma once

#include "model/reader.h"

void config_read(reader *in, json *root);
