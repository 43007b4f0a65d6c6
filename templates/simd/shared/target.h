/* What every operation may use of a target. */
#pragma once

#include "convert.h"
#include "nontemporal.h"

static const rope_target simd_target = {simd_supported};
