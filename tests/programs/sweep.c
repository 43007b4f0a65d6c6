/* Measures the sine and cosine at every STEP-th of the 2^32 phases, and fails above the stated
 * bound. Every target gives these bits. usage: sweep [STEP] */
#include "rotation/series.h"
#include "rotation/simd/sincos.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    const uint64_t step = argc > 1 ? strtoull(argv[1], NULL, 10) : 1;
    const rope_series series = rope_series_times(1);
    double worst = 0;
    uint64_t worst_phase = 0, count = 0;
    for (uint64_t phase = 0; step && phase >> 32 == 0; phase += step, count++) {
        float cosine = 0, sine = 0;
        simd_sincos(&series, (uint32_t)phase, simd_remainder((uint32_t)phase), 0, &cosine, &sine);
        const double angle = (int32_t)phase * (6.283185307179586 / 0x1p32);
        const double error = fmax(fabs(cosine - cos(angle)), fabs(sine - sin(angle)));
        if (!(error <= worst))
            worst = error, worst_phase = phase;
    }
    printf("%llu phases: largest error %.3e at %llu, bound %.3e\n", (unsigned long long)count,
           worst, (unsigned long long)worst_phase, ROPE_SINCOS_ERROR);
    return !(count && worst <= ROPE_SINCOS_ERROR);
}
