/* What kernels are measured against: the memory floor, and a plain C loop. */
#pragma once

#include "candidates/compiler.h"
#include "candidates/workshop.h"
#include "measure/workload.h"

#if defined(__riscv)
#define BASELINE_FLAGS "-O3" /* its compilers have no -march=native */
#elif defined(__aarch64__)
#define BASELINE_FLAGS "-O3", "-mcpu=native" /* Clang 14 has no -march=native there */
#else
#define BASELINE_FLAGS "-O3", "-march=native"
#endif

typedef struct {
    void (*xor_rows)(char *rows, ptrdiff_t count, ptrdiff_t bytes, ptrdiff_t stride);
    void (*plain)(void *data, int tokens, int heads, int width, const int32_t *positions,
                  const float *table, ptrdiff_t row_floats);
} baselines;

/* Both are built with BASELINE_FLAGS. The plain loop stays NULL where the scenario is not a
 * rotation in place, or the compiler lacks the type. */
bool baselines_build_floor(baselines *built, const workshop *shop, const compiler *cc,
                           failure *why);
void baselines_build_plain(baselines *built, const workshop *shop, const compiler *cc,
                           const scenario *what);

/* One thread's share. The floor XORs what is changed in place, and copies what is not. */
void baselines_run_floor(const baselines *built, const workload *load, int ith, int nth);
void baselines_run_plain(const baselines *built, const workload *load, int ith, int nth);
