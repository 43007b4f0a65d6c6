/* Trials of a header's calls other than rope_apply. Six of each cover every type and layout. */
#include "base/memory.h"
#include "check/arena.h"
#include "check/draw.h"
#include "front/apply.h"
#include "ops/rotation/problem.h"
#include "ops/rotation/reference.h"

#include <inttypes.h>

enum { TABLE_ROWS = 16 };

static rope_dtype dtype_of(const trial *one) { return (rope_dtype)(ROPE_F32 + one->number / 2); }

/* Sines before cosines: in halves, or in odd trials alternating. */
static rope_table new_table(const trial *one, int pairs, int rows) {
    const rope_dtype dtype = dtype_of(one);
    const int step = 1 + one->number % 2;
    char *sines = draw_buffer(one, "the table", rope_bytes(dtype, 2 * pairs * rows));
    const char *cosines = sines + rope_bytes(dtype, step == 2 ? 1 : pairs);
    return (rope_table){cosines,     sines, dtype, step, .row_stride = 2 * (ptrdiff_t)pairs,
                        .rows = rows};
}

static void check_table(const trial *one, const rope_table *table, const real *turns, real gain,
                        int64_t start) {
    const int pairs = (int)table->row_stride / 2;
    for (int64_t position = start; position < start + table->rows; position++) {
        const char *output =
            (const char *)table->sin + rope_bytes(table->dtype, (position - start) * 2 * pairs);
        expected_row *row = expect_copy(output, table->dtype, 2 * pairs);
        for (int pair = 0; pair < pairs; pair++) {
            const int sine = pair * table->step, cosine = sine + (table->step == 2 ? 1 : pairs);
            reference_angle(turns[pair], position, &row->value[cosine], &row->value[sine]);
        }
        for (int i = 0; i < row->width; i++) {
            row->value[i] *= gain;
            row->size[i] = (double)gain;
            row->bound[i] = position > NEAR_POSITION ? FAR_BOUND : NEAR_BOUND;
        }
        compare_row(one, row, output, table->dtype, "the row of position %" PRId64, position);
        accept_row(one, output, table->dtype, 2 * pairs);
    }
}

static void check_fill_to(const trial *one, int32_t last) {
    rope_spec spec = ((const rotation_problem *)one->details)->spec;
    spec.seq_len = spec.seq_len > last ? spec.seq_len : (int64_t)last + 1;
    const int64_t start = (int64_t)last + 1 - TABLE_ROWS;
    const rope_table table = new_table(one, spec.rotary_dim / 2, TABLE_ROWS);
    reference truth;
    reference_init(&truth, &spec);
    rope_plan plan;
    arena_snapshot();
    if (gate_expect_ok(one, rotation_init(one->who, &plan, &spec, NULL)) &&
        gate_expect_ok(one, rotation_calls_of(one->who)->fill_table(&plan, &table, start)))
        check_table(one, &table, truth.turns, truth.gain, start);
}

void rotation_check_fill(const trial *one) {
    static const int32_t ends[] = {131079, INT32_MAX, 12};
    check_fill_to(one, ends[one->number % COUNT_OF(ends)]);
}

double rotation_angle_error(const header_api *header, const void *problem, int32_t position) {
    gate_report report = {0};
    check_fill_to(&(trial){.who.header = header, .details = problem, .report = &report}, position);
    arena_release();
    return report.error;
}

void rotation_check_sinusoid(const trial *one) {
    enum { PAIRS = 550 /* more than one plan holds */, START = 70000 };
    const rope_table table = new_table(one, PAIRS, 2);
    const rope_spec spec = {table.dtype, table.step == 2 ? ROPE_INTERLEAVED : ROPE_HALF, 2 * PAIRS,
                            .portable = one->who.portable};
    real turns[PAIRS];
    for (int pair = 0; pair < PAIRS; pair++)
        turns[pair] = reference_turns(10000, pair, PAIRS);
    arena_snapshot();
    if (gate_expect_ok(one, rotation_calls_of(one->who)->fill_sinusoidal(&spec, (void *)table.sin,
                                                                         START, table.rows)))
        check_table(one, &table, turns, 1, START);
}

/* Where element `second` (0 or 1) of a pair stands in a head. */
static int place_of(const rope_spec *spec, rope_layout layout, int pair, int second) {
    return spec->rotary_offset +
           (layout == ROPE_HALF ? pair + second * spec->rotary_dim / 2 : 2 * pair + second);
}

/* Each row of the projection is one number here. The last trials keep their layout. */
void rotation_check_permutation(const trial *one) {
    enum { HEADS = 3 };
    rope_spec spec = ((const rotation_problem *)one->details)->spec;
    spec.layout = (rope_layout)(one->number % 2);
    const rope_layout to = one->number < 4 ? (rope_layout)!spec.layout : spec.layout;
    const rope_shape shape = {1, HEADS, 1, spec.head_dim};
    const rope_dtype dtype = dtype_of(one);
    const trial dense = {.size = 1, .number = one->number, .random = one->random};
    const drawn_tensor src = draw_tensor(&dense, "the source", dtype, shape, ROPE_BSHD);
    const drawn_tensor dst = draw_tensor(&dense, "the output", dtype, shape, ROPE_BSHD);
    draw_values(&dense, &src);
    arena_snapshot();
    gate_expect_ok(one, rotation_calls_of(one->who)->convert_layout(&spec, to, dst.data, src.data,
                                                                    HEADS, rope_bytes(dtype, 1)));
    for (int head = 0; head < HEADS; head++) {
        const char *input = tensor_row(&src, 0, 0, head), *output = tensor_row(&dst, 0, 0, head);
        expected_row *row = expect_copy(input, dtype, spec.head_dim);
        for (int i = 0; i < spec.rotary_dim; i++) {
            const int place = place_of(&spec, to, i / 2, i % 2);
            row->value[place] =
                element_at(input, place_of(&spec, spec.layout, i / 2, i % 2), dtype);
            row->bound[place] = 0;
        }
        compare_row(one, row, output, dtype, "head %d", head);
        accept_row(one, output, dtype, spec.head_dim);
    }
}

/* A mistaken call, of one token or of two, must be refused by name and write nothing. */
void rotation_check_refusal(const trial *one) {
    const rope_spec *spec = &((const rotation_problem *)one->details)->spec;
    const rotation_calls *calls = rotation_calls_of(one->who);
    float *q = draw_buffer(one, "Q", 4 * sizeof *q * spec->head_dim);
    for (int i = 0; i < 4 * spec->head_dim; i++)
        q[i] = 1;
    const rope_tensor whole = {.src = q, .dst = q, .heads = 2};
    const struct {
        rope_args args;
        const char *field;
    } mistakes[] = {{{.q = whole, .k = whole}, "k.dst"},
                    {{.q = {.src = q, .dst = q}}, "heads"},
                    {{.q = whole, .shift = 1}, "shift"}};
    rope_args args = mistakes[one->number / 2].args;
    args.tokens = 1 + one->number % 2;
    args.start = 1;
    rope_plan plan;
    gate_expect_ok(one, rotation_init(one->who, &plan, spec, NULL));
    arena_snapshot();
    const char *fault = calls->args_fault(&plan, &args), *field = mistakes[one->number / 2].field;
    if (calls->apply(&plan, &args) != ROPE_BAD_ARGS || !fault || !strstr(fault, field) ||
        strcmp(calls->kernel_name(&plan, &args), "none") != 0)
        gate_reject(one->report, GATE_WRONG, "a mistake in %s was not refused by name", field);
    one->report->compared += 4 * (int64_t)spec->head_dim;
}
