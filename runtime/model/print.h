/* Shows a model on standard output, as `ropetune inspect` does. Frequencies that depend on the
 * length of the sequence are those at `seq_len`, or at the trained length if that is 0. */
#pragma once

#include "model/model.h"

/* Each value beside the key, default or flag that set it. */
void model_print_report(const model *loaded, int64_t seq_len);

/* Remarks go to standard error. */
void model_print_json(const model *loaded, int64_t seq_len);
