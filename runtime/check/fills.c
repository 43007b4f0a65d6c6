#include "check/fills.h"

#include "base/memory.h"
#include "check/arena.h"
#include "check/compare.h"
#include "check/element.h"
#include "lib/hash.h"

#include <math.h>

enum { ROWS = 16, SINUSOID_WIDTH = 1100 /* more than one plan holds */ };

/* Returns the largest error, as a share of the gain. */
static double compare_table(const rope_table *table, const real *turns, int pairs, real gain,
                            int64_t start, gate_report *report) {
    const double bound =
        start + table->rows > GATE_NEAR_POSITION ? GATE_FAR_BOUND : GATE_NEAR_BOUND;
    double worst = 0;
    for (int64_t row = 0; row < table->rows; row++)
        for (int pair = 0; pair < pairs; pair++) {
            real expected[2];
            reference_angle(turns[pair], start + row, &expected[0], &expected[1]);
            for (int is_sine = 0; is_sine < 2; is_sine++) {
                const uint32_t bits = element_bits(
                    is_sine ? table->sin : table->cos,
                    row * table->row_stride + (ptrdiff_t)pair * table->step, table->dtype);
                if (!compare_element(bits, table->dtype, gain * expected[is_sine],
                                     bound * (double)gain))
                    gate_reject(report, GATE_WRONG,
                                "a filled table is wrong at position %lld, pair %d",
                                (long long)start + row, pair);
                worst = fmax(worst, (double)fabsl(element_value(bits, table->dtype) / gain -
                                                  expected[is_sine]));
                report->digest = rope_hash(report->digest, &bits, sizeof bits);
                report->compared++;
            }
        }
    return worst;
}

/* Sines before cosines, in halves or alternating. */
static rope_table new_table(rope_dtype dtype, int step, int pairs, int rows) {
    const ptrdiff_t size = rope_dtype_bytes(dtype);
    char *entries = arena_take(size * rows * 2 * pairs, step == 1);
    return (rope_table){entries + size * (step == 2 ? 1 : pairs),
                        entries,
                        dtype,
                        step,
                        2 * (ptrdiff_t)pairs,
                        rows,
                        0};
}

static double check_fill(const header_api *header, const rope_spec *given, rope_dtype dtype,
                         int step, int64_t start, gate_report *report) {
    const rope_spec spec = gate_runnable(given);
    const rope_table table = new_table(dtype, step, spec.rotary_dim / 2, ROWS);
    reference truth;
    reference_init(&truth, &spec);
    rope_plan plan;
    if (header->init(&plan, &spec, NULL) != ROPE_OK ||
        header->fill_table(&plan, &table, start) != ROPE_OK)
        gate_reject(report, GATE_WRONG, "rope_fill_table refused a valid call");
    const double worst =
        compare_table(&table, truth.turns, spec.rotary_dim / 2, truth.gain, start, report);
    arena_release();
    return worst;
}

static void check_sinusoid(const header_api *header, const rope_spec *spec, gate_report *report) {
    enum { PAIRS = SINUSOID_WIDTH / 2, START = 70000 };
    const rope_table table = new_table(spec->dtype, spec->layout == ROPE_HALF ? 1 : 2, PAIRS, 2);
    real turns[PAIRS];
    for (int pair = 0; pair < PAIRS; pair++)
        turns[pair] = reference_turns(10000, pair, PAIRS);
    if (header->fill_sinusoidal(spec, (void *)table.sin, START, table.rows) != ROPE_OK)
        gate_reject(report, GATE_WRONG, "rope_fill_sinusoidal refused a valid call");
    compare_table(&table, turns, PAIRS, 1, START, report);
    arena_release();
}

void fills_check(const header_api *header, const rope_spec *spec, gate_report *report) {
    static const int64_t starts[] = {-3, 131064, (int64_t)INT32_MAX + 1 - ROWS};
    *report = (gate_report){.digest = ROPE_HASH_START};
    for (int i = 0; i < 6; i++) {
        const rope_dtype dtype = (rope_dtype)(ROPE_F32 + i / 2);
        const rope_spec sinusoid = {.dtype = dtype,
                                    .layout = (rope_layout)(i % 2),
                                    .head_dim = SINUSOID_WIDTH,
                                    .portable = spec->portable};
        check_fill(header, spec, dtype, 1 + i % 2, starts[(i + 1) % COUNT_OF(starts)], report);
        check_sinusoid(header, &sinusoid, report);
    }
    if (report->verdict == GATE_NOT_RUN)
        report->verdict = GATE_PASSED;
}

double fills_angle_error(const header_api *header, const rope_spec *spec, int32_t position) {
    gate_report unused = {0};
    return check_fill(header, spec, ROPE_F32, 1, (int64_t)position + 1 - ROWS, &unused);
}
