/* The flags of model_options, laid over a rope. */
#pragma once

#include "model/model.h"

/* Whether any flag but --layout and --ignore-keys was given. */
bool flags_describe_model(const options *flags);

bool flags_apply(const options *flags, model_rope *rope, failure *why);
