/* Compiles a finished header and loads it. */
#pragma once

#include "candidates/compiler.h"
#include "candidates/workshop.h"
#include "probe/probe.h"

/* Finds the header's prefix by itself. The header stays loaded. */
const header_api *header_load(const workshop *shop, const compiler *cc, const char *path,
                              failure *why);
