/* From a result to a header that has passed the gate. */
#pragma once

#include "base/json.h"
#include "candidates/build_context.h"
#include "candidates/compiler.h"
#include "check/header_gate.h"

bool header_render(const build_context *builder, json *result, const char *prefix, const char *path,
                   failure *why);

/* Compiles a finished header, whatever its prefix, and loads it. It stays loaded. */
const header_api *header_load(const build_context *builder, const compiler *cc, const char *path,
                              failure *why);

/* Loads the header and runs the gate on it, in child processes. `gate` brings a seed and perhaps
 * a number of trials, and gets the loaded header and the totals. Fails with the first fault. */
bool header_verify(header_gate *gate, const build_context *builder, const compiler *cc,
                   const char *path, failure *why);
