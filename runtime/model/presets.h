/* Popular models by name. */
#pragma once

#define DEFAULT_PRESET "llama-3.1-8b"

/* The text of a config.json with the preset's position keys, or NULL. Case does not matter. */
const char *preset_config(const char *name);

/* The preset that `name` is probably a misspelling of, or NULL. */
const char *preset_near(const char *name);
