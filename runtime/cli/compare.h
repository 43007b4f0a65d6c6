#pragma once

#include "base/failure.h"

/* Writes the HTML report of one result. */
bool compare_write_report(const char *result, const char *page, failure *why);
