/* All that is built on a wrapper file, and the target's entry points. */
#pragma once

#include "angles.h"
#include "convert.h"
#include "norms.h"
#include "streams.h"
#include "turn.h"

static const rope_target simd_target = {
    simd_supported, simd_angles, simd_copy, simd_convert, simd_norms};
