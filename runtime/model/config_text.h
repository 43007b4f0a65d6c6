/* Parses a config's text, within limits and with nothing lost. */
#pragma once

#include "model/reader.h"

#define CONFIG_MAX_BYTES (8 << 20)

/* A new map, or NULL after a refusal. `text` ends with a zero byte. */
json *config_parse(reader *in, const char *text, size_t length);
