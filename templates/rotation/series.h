/* The polynomials for sine and cosine on [-pi/4, pi/4], in powers of x^2. */
#pragma once

#include "job.h"

/* scripts/fit_sincos.py reproduces the coefficients. With the gain folded into them, it is free. */
static inline rope_series rope_series_times(float gain) {
    rope_series series = {{1, -0.166666836F, 0.00833305065F, -0.000195926346F},
                          {1, -0.5F, 0.0416669138F, -0.00138949009F, 2.50699832e-05F}};
    for (int i = 0; i < 4; i++)
        series.sine[i] = (float)rope_mul(series.sine[i], gain);
    for (int i = 0; i < 5; i++)
        series.cosine[i] = (float)rope_mul(series.cosine[i], gain);
    return series;
}
