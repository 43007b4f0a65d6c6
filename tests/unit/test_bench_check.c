/* The benchmark's check passes a right contender and stops each kind of wrong one. */
#include "lib/apply.h" /* first, since its variables would shadow the types below */

#include "check.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { TOKENS = 5, HEADS = 3, WIDTH = 8, PAIRS = WIDTH / 2 };

typedef enum { NONE, IDLE, OTHER_LAYOUT, LAST_ELEMENT, ONE_NAN, FLOAT_ANGLES, NO_WEIGHT } flaw;

static void rotate_row(const contender *who, const float *src, float *dst, int32_t position) {
    const flaw planted = *(const flaw *)who->state;
    const float *weight = who->on->load.args.q.norm_weight;
    double row[WIDTH], sum = 0;
    for (int i = 0; i < WIDTH; i++)
        sum += (double)src[i] * src[i];
    for (int i = 0; i < WIDTH; i++)
        row[i] = !weight
                     ? src[i]
                     : src[i] / sqrt(sum / WIDTH + 1e-6) * (planted == NO_WEIGHT ? 1 : weight[i]);
    for (int i = 0; i < PAIRS; i++) {
        const double exact = position * pow(9999, -(double)i / PAIRS);
        const double angle = planted == FLOAT_ANGLES ? (float)exact : exact;
        const int a = planted == OTHER_LAYOUT ? 2 * i : i,
                  b = planted == OTHER_LAYOUT ? a + 1 : a + PAIRS;
        dst[a] = (float)(row[a] * cos(angle) - row[b] * sin(angle));
        dst[b] = (float)(row[b] * cos(angle) + row[a] * sin(angle));
    }
}

static void run(void *self, int ith, int nth) {
    (void)ith, (void)nth;
    const contender *who = self;
    const rope_args *args = &who->on->load.args;
    const flaw planted = *(const flaw *)who->state;
    for (int row = 0; planted != IDLE && row < TOKENS * HEADS; row++)
        rotate_row(who, (const float *)args->q.src + row * WIDTH,
                   (float *)args->q.dst + row * WIDTH, args->positions[row / HEADS]);
    if (planted == LAST_ELEMENT)
        ((float *)args->q.dst)[TOKENS * HEADS * WIDTH - 1] += 0.1F;
    if (planted == ONE_NAN)
        ((float *)args->q.dst)[1] = NAN;
}

static rope_status prepare_only(rope_plan *plan, const rope_spec *spec, void *table) {
    (void)table;
    return rope_prepare(plan, spec);
}

static verdict judge(job kind, flaw planted, expectation expect) {
    static const model_rope rope = {.spec = {.head_dim = WIDTH, .q_heads = HEADS, .base = 9999}};
    const cell of = {.kind = kind, .dtype = ROPE_F32, .tokens = TOKENS, .memory = MEMORY_MALLOC};
    const header_api header = {.init = prepare_only};
    stage on;
    stage_open(&on, &of, &rope, &header);
    assert_int_equal((uintptr_t)on.load.args.q.dst % 64, 16);
    const verdict found =
        check_contender(&(contender){.expect = expect, .on = &on, .state = &planted, .run = run});
    stage_close(&on);
    return found;
}

static void a_right_output_passes(void **state) {
    (void)state;
    assert_true(judge(JOB_ROTATE, NONE, EXPECT_EXACT).passed);
    assert_true(judge(JOB_COPY, NONE, EXPECT_EXACT).passed);
    assert_true(judge(JOB_PROLOGUE, NONE, EXPECT_EXACT).passed);
    assert_true(judge(JOB_ROTATE, IDLE, EXPECT_SAME).passed);
}

static void a_wrong_output_fails_even_a_peer(void **state) {
    (void)state;
    for (flaw planted = IDLE; planted <= ONE_NAN; planted++) {
        assert_false(judge(JOB_ROTATE, planted, EXPECT_ROUGHLY).passed);
        assert_false(judge(JOB_COPY, planted, EXPECT_ROUGHLY).passed);
    }
    assert_false(judge(JOB_PROLOGUE, NO_WEIGHT, EXPECT_ROUGHLY).passed);
    assert_false(judge(JOB_INVERSE, NONE, EXPECT_ROUGHLY).passed);
    assert_false(judge(JOB_COPY, IDLE, EXPECT_SAME).passed);
}

static void drift_is_shown_for_a_peer_and_fails_a_header(void **state) {
    (void)state;
    const verdict found = judge(JOB_ROTATE, FLOAT_ANGLES, EXPECT_ROUGHLY);
    assert_true(found.passed);
    assert_true(found.errors[0] < 1e-4 && found.errors[2] > 1e-3);
    assert_false(judge(JOB_ROTATE, FLOAT_ANGLES, EXPECT_EXACT).passed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_right_output_passes),
        cmocka_unit_test(a_wrong_output_fails_even_a_peer),
        cmocka_unit_test(drift_is_shown_for_a_peer_and_fails_a_header),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
