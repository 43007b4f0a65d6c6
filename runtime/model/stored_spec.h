/* Checks the specs of a stored result, before they are written into a header. */
#pragma once

#include "base/json.h"

/* Whether the record has only fields that this version knows, with values that rope_init takes. */
bool stored_spec_check(const json *record, failure *why);
