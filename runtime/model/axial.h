/* Axial RoPE, as image and video models use it: each position axis rotates its own run of a head,
 * at the frequencies of a plain RoPE as wide as that run. */
#pragma once

#include "model/model.h"

/* Turns the rope's axes_dims, if it has any, into custom frequencies and the axis of each pair. */
bool axial_settle(model_rope *rope, const char *file, failure *why);
