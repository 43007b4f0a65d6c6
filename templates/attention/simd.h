/* Attention's routines, built once for each target. */
#pragma once

#include "../rotation/simd.h"
#include "simd/dots.h"
#include "simd/packing.h"
#include "simd/softmax.h"

static const rope_attention_helpers simd_attention_helpers = {
    &simd_rotation_helpers, simd_unpack, simd_unpack_rotated, simd_transpose,
    simd_softmax,           simd_merge,  simd_accumulate};
