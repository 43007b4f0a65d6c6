/* Checks JSON against a JSON Schema that keeps to these keywords: type, required, properties,
 * additionalProperties, items, minItems, maxItems, minimum, maximum, and $ref into $defs. */
#pragma once

#include "base/json.h"

typedef struct schema schema;

/* The document must outlive the schema, and no $ref may lead back to itself. */
schema *schema_compile(const json *document);
void schema_free(schema *rules);

/* On failure, says which field is at fault, such as "problems[0].dtype is missing". */
bool schema_check(const schema *rules, const json *value, failure *why);
