/* How to use the header that a run has written. */
#pragma once

#include "model/model.h"

/* On standard output, with what this model needs beyond the header's opening example. */
void usage_print(const model *loaded);
