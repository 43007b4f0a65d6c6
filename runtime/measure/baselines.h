/* What kernels are measured against: floors, and loops that an engineer would write. */
#pragma once

#include "candidates/build_context.h"
#include "candidates/compiler.h"
#include "measure/spot_check.h"

typedef char baseline_defines[4][32];

/* Only `name`, `title` and a way to run are needed. The tuner uses the floor and "plain". */
struct baseline {
    const char *name, *title;
    const char *source, *symbol; /* a file under templates/, which is built for this very CPU */
    bool is_floor;               /* nothing should be faster */
    expectation expect;
    bool stands_still;
    bool (*applies)(const scenario *what);
    void (*defines)(const scenario *what, baseline_defines defines);
    bool (*prepare)(variant *self, subject who); /* false: it does not apply after all */
    thread_pool_work *run;
};

/* The start of a baseline that calls the two functions below. */
#define MEMORY_FLOOR                                                                               \
    "floor", "memory floor", "common/floor.c", "floor_xor", .is_floor = true, .stands_still = true

/* One thread's share of a pass over some rows: XOR in place, or memcpy. */
void floor_in_place(const variant *self, char *first, ptrdiff_t rows, ptrdiff_t row_bytes,
                    ptrdiff_t stride, int ith, int nth);
void floor_copy(char *dst, const char *src, ptrdiff_t rows, ptrdiff_t row_bytes, int ith, int nth);

typedef struct {
    const baseline *is; /* NULL: there is none */
    const void *code;
} built_baseline;

/* Compiles it, unless that was done before. Leaves `built` empty if the baseline does not apply. */
bool baseline_build(built_baseline *built, const build_context *builder, const compiler *cc,
                    const baseline *which, const scenario *what, failure *why);

/* `who` is the header that is timed beside it. False if there is no such variant. */
bool variant_of_baseline(variant *made, workload *load, built_baseline built, subject who);
