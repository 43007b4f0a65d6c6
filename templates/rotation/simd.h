/* The rotation's routines, built once for each target. */
#pragma once

#include "../simd/shared/convert.h"
#include "simd/norms.h"
#include "simd/rotate.h"
#include "simd/sincos.h"

static const rope_helpers simd_rotation_helpers = {simd_angles, simd_copy, simd_convert,
                                                   simd_norms};
