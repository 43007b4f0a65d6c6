/* Brings a result of an earlier format up to today's, in place. */
#pragma once

#include "base/json.h"

/* It takes any JSON, and leaves what is damaged for the schema to name. */
void result_migrate(json *result);
