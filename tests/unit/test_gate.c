/* The gate must fail every kind of wrong subject. The right one is the portable arithmetic in a
 * loop that is written out here. */
#include "check/element.h"
#include "check/gate.h"
#include "front/apply.h"
#include "ops/rotation/problem.h"
#include "rotation/simd.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void plain_kernel(const rope_job *job) {
    for (ptrdiff_t row = 0; row < (ptrdiff_t)job->tokens * job->heads; row++) {
        const ptrdiff_t token = row / job->heads, head = row % job->heads;
        const char *from = job->src + token * job->src_token + head * job->src_head;
        char *to = job->dst + token * job->dst_token + head * job->dst_head;
        for (int i = 0; i < job->pairs; i++) {
            const float c = job->cos[token * job->angle_stride + i];
            const float s = job->sin[token * job->angle_stride + i];
            float x = simd_load_f32(from, i, 1), y = simd_load_f32(from, i + job->distance, 1);
            simd_rotate(&x, &y, c, s, c, s);
            simd_store_f32(to, i, x, 1);
            simd_store_f32(to, i + job->distance, y, 1);
        }
    }
}

static const rope_kernel right = {.name = "right",
                                  .run = (rope_function *)plain_kernel,
                                  .helpers = &simd_rotation_helpers,
                                  .schedule = {[ROPE_AXIS_BLOCK] = 4}};

typedef enum {
    RIGHT,
    LAST_LANE_OF_K,
    FIRST_LANE_OF_Q,
    ONLY_THE_FIRST_CALL,
    ONE_NAN,
    WRITES_NOTHING,
    ONE_ULP,
    FLOAT_POSITIONS,
    BETWEEN_ROWS,
    INTO_THE_SOURCE,
    REFUSES
} fault;

static fault planted;
static int calls;

static rope_status init(rope_plan *plan, const rope_spec *spec, void *table) {
    return rotation_init((subject){.kernel = &right}, plan, spec, table);
}

static size_t no_table(const rope_spec *spec) { return (void)spec, 0; }

static rope_status apply(const rope_plan *plan, const rope_args *given, int ith, int nth) {
    rope_args args = *given;
    int32_t rounded = args.positions ? (int32_t)fminf((float)args.positions[0], 2e9F) : 0;
    if (planted == FLOAT_POSITIONS && args.positions && args.tokens == 1 && !args.batch &&
        !args.axis_stride)
        args.positions = &rounded;
    if (planted == REFUSES || planted == WRITES_NOTHING)
        return planted == REFUSES ? ROPE_BAD_ARGS : ROPE_OK;
    const rope_status status = rope_apply_part(plan, &args, ith, nth);
    float *q = args.q.dst, *k = args.k.dst;
    if (ith || !q)
        return status;
    if (planted == LAST_LANE_OF_K && k && !args.k.slots && !args.k.slots64)
        k[plan->of.rotation.head_dim - 1] += 1e-4F;
    if (planted == FIRST_LANE_OF_Q || (planted == ONLY_THE_FIRST_CALL && !calls++))
        q[0] += 1e-4F;
    if (planted == ONE_NAN)
        q[5] = NAN;
    if (planted == ONE_ULP && !args.shift)
        q[5] = nextafterf(q[5], 0);
    if (planted == BETWEEN_ROWS && args.q.heads > 1 && args.q.dst_head_stride &&
        args.order == ROPE_BSHD)
        q[plan->of.rotation.head_dim] = 0;
    if (planted == INTO_THE_SOURCE && args.q.src != q)
        *(float *)args.q.src = 7;
    return status;
}

static rope_status apply_whole(const rope_plan *plan, const rope_args *args) {
    return apply(plan, args, 0, 1);
}

static const rotation_calls faulty_calls = {
    .init = init, .table_bytes = no_table, .apply_part = apply, .apply = apply_whole};
static const header_api faulty = {.operations[OPERATION_rotation].calls = &faulty_calls};

/* Lasts until the next call. */
static gate_request request_for(rope_spec spec, uint64_t seed, int trials) {
    static rotation_problem details;
    details.spec = rotation_runnable(&spec);
    return (gate_request){rotation_run_trial, &details, seed, trials, NULL};
}

static gate_report judged(fault which) {
    const gate_request request = request_for((rope_spec){.head_dim = 20}, 7, 200);
    gate_report portable, report;
    planted = which;
    calls = 0;
    gate_run((subject){.kernel = &right}, request, &portable);
    assert_int_equal(portable.verdict, GATE_PASSED);
    gate_run_like((subject){.header = &faulty}, request, &portable, &report);
    return report;
}

static void passes_what_is_right(void **state) {
    (void)state;
    const gate_report report = judged(RIGHT);
    assert_int_equal(report.verdict, GATE_PASSED);
    assert_true(report.compared > 10000 && report.error > 1e-8 && report.error < 3e-7);
}

static void fails_what_is_wrong_and_says_where(void **state) {
    (void)state;
    static const struct {
        fault which;
        gate_verdict verdict;
        const char *words, *more_words;
    } cases[] = {
        {LAST_LANE_OF_K, GATE_WRONG, "K head 0 ", "element 19 is"},
        {FIRST_LANE_OF_Q, GATE_WRONG, "Q head 0 ", "element 0 is"},
        {ONLY_THE_FIRST_CALL, GATE_WRONG, "bits", ""},
        {ONE_NAN, GATE_WRONG, "is nan", ""},
        {WRITES_NOTHING, GATE_WRONG, "(seed 7, trial 0)", ""},
        {ONE_ULP, GATE_WRONG, "not the portable kernel's bits", ""},
        {FLOAT_POSITIONS, GATE_WRONG, "at position", ""},
        {BETWEEN_ROWS, GATE_OVERRUN, "stray write hit Q's", ""},
        {INTO_THE_SOURCE, GATE_OVERRUN, "hit Q's source", ""},
        {REFUSES, GATE_WRONG, "status", ""},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const gate_report report = judged(cases[i].which);
        if (report.verdict != cases[i].verdict || !strstr(report.detail, cases[i].words) ||
            !strstr(report.detail, cases[i].more_words))
            fail_msg("fault %d: verdict %d: %s", cases[i].which, report.verdict, report.detail);
    }
}

static void fails_when_nothing_was_compared(void **state) {
    (void)state;
    gate_report report;
    gate_run((subject){.kernel = &right}, request_for((rope_spec){.head_dim = 20}, 0, 0), &report);
    assert_int_equal(report.verdict, GATE_WRONG);
}

/* The reference restates every scheme, so this compares two independent readings of each. */
static void every_scheme_meets_the_bound(void **state) {
    (void)state;
    double list[48];
    uint8_t axes[48];
    for (int i = 0; i < 48; i++)
        list[i] = 1 + 0.37 * i, axes[i] = (uint8_t)(i * i % 7 % 4);
    for (int type = 0; type <= ROPE_SCALING_CUSTOM; type++)
        for (int variant = 0; variant < 3; variant++) {
            const bool has_factor = type != ROPE_SCALING_DEFAULT &&
                                    type != ROPE_SCALING_QWEN_DYNAMIC &&
                                    type != ROPE_SCALING_CUSTOM;
            const rope_spec spec = {
                .head_dim = 101,
                .rotary_dim = 96,
                .rotary_offset = variant,
                .base = variant ? 5e5 : 0,
                .max_position = 4096,
                .pair_axes = variant == 2 ? axes : NULL,
                .mrope_section = {variant ? 20 : 0, variant ? 14 : 0, variant ? 14 : 0},
                .scaling = {.type = (rope_scheme)type,
                            .factor = has_factor ? 32 : 0,
                            .no_truncate = variant,
                            .mscale = variant,
                            .mscale_all_dim = 0.707,
                            .turning_pairs = type == ROPE_SCALING_PROPORTIONAL ? 12 : 0,
                            .low_freq_factor = variant == 1 ? 4 : 0,
                            .short_factor = type == ROPE_SCALING_LONGROPE ? list : NULL,
                            .long_factor = type == ROPE_SCALING_LONGROPE ? list : NULL,
                            .frequencies = type == ROPE_SCALING_CUSTOM ? list : NULL,
                            .divisors = variant == 2 && type != ROPE_SCALING_CUSTOM ? list : NULL}};
            gate_report report;
            gate_run((subject){.kernel = &right}, request_for(spec, type, 30), &report);
            if (report.verdict != GATE_PASSED)
                fail_msg("scheme %d, variant %d: %s", type, variant, report.detail);
        }
}

static void formats_are_read_as_the_standards_say(void **state) {
    (void)state;
    assert_true(element_value(0x7bff, ROPE_F16) == 65504 && element_value(1, ROPE_F16) == 0x1p-24);
    assert_true(element_value(0xc020, ROPE_BF16) == -2.5 && isnan(element_value(0x7e00, ROPE_F16)));
    assert_true(element_half_ulp(0x3f800000, ROPE_F32) == 0x1p-24);
    assert_int_equal(element_encode(-0x1.8p-15, ROPE_F16), 0x8300);
    assert_int_equal(element_encode(1.999, ROPE_BF16), 0x3fff);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(passes_what_is_right),
        cmocka_unit_test(fails_what_is_wrong_and_says_where),
        cmocka_unit_test(fails_when_nothing_was_compared),
        cmocka_unit_test(every_scheme_meets_the_bound),
        cmocka_unit_test(formats_are_read_as_the_standards_say),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
