/* Checks JSON against a JSON Schema that keeps to these keywords: type, required, properties,
 * additionalProperties, items, minItems, maxItems, minimum, maximum, and $ref into $defs. */
#pragma once

#include "base/json.h"

/* On failure, says which field is at fault, such as "problems[0].dtype is missing". */
bool schema_check(const json *schema, const json *value, failure *why);
