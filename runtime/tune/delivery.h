/* From a result to a header that has passed the gate. */
#pragma once

#include "base/json.h"
#include "candidates/header.h"
#include "check/audit.h"

bool delivery_render(const workshop *shop, json *result, const char *prefix, const char *path,
                     failure *why);

/* Compiles the header and runs the gate on it. Returns it loaded, or NULL. */
const header_api *delivery_verify(const workshop *shop, const compiler *cc, const char *path,
                                  uint64_t seed, audit_report *report, failure *why);
