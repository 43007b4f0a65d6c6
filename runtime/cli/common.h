/* Options that several commands share. */
#pragma once

#include "base/options.h"
#include "tune/settings.h"

#define OPTION_CACHE {"cache", "DIR", "for compiled kernels (default: ~/.cache/ropetune)"}
#define OPTION_SEED {"seed", "N", "of the gate's trials (default: a new one, which is printed)"}
#define OPTION_PREFIX {"prefix", "NAME", "name everything NAME_ rather than rope_"}

/* --cc, else $CC, else cc. */
const char *common_compiler(const options *parsed);

/* Splits such a list at its commas, in place. */
bool common_compilers(char *list, settings *asked, failure *why);

bool common_seed(const options *parsed, uint64_t *seed, failure *why);
bool common_prefix(const options *parsed, const char **prefix, failure *why);
