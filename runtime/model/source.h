/* From MODEL, as the user typed it, to the reader for it. */
#pragma once

#include "model/model.h"

/* Fills in the model's name, layers and ropes, which are not checked yet. *file gets a new string:
 * what messages should call the source. */
bool source_read(const char *source, const options *flags, model *into, char **file, failure *why);
