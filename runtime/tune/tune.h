#pragma once

#include "host/host.h"
#include "tune/settings.h"

/* A whole run. Returns its result, once both files are in place; on failure neither has changed. */
json *tune(const settings *asked, const host *machine, failure *why);
