/* The gate for a header's table fills. */
#pragma once

#include "check/gate.h"

/* Checks rope_fill_table in each type and packing, and rope_fill_sinusoidal. */
void fills_check(const header_api *header, const rope_spec *spec, gate_report *report);

/* The largest error of the header's f32 cosines and sines over the 16 positions up to `position`.
 */
double fills_angle_error(const header_api *header, const rope_spec *spec, int32_t position);
