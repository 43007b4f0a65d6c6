/* Compiles a finished header and loads it. */
#pragma once

#include "candidates/build_context.h"
#include "candidates/compiler.h"
#include "probe.h"

/* Finds the header's prefix by itself. The header stays loaded. */
const header_api *header_load(const build_context *builder, const compiler *cc, const char *path,
                              failure *why);
