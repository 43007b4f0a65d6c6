/* The words for the header's enums, as the command line and JSON spell them. */
#pragma once

#include "front/types.h"

extern const char *const dtype_names[ROPE_Q4_0 + 1]; /* the default has no name */
extern const char *const layout_names[ROPE_INTERLEAVED + 1];
extern const char *const scheme_names[ROPE_SCALING_CUSTOM + 1];
