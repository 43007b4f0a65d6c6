/* The benchmark's check passes a right variant and stops each kind of wrong one. */
#include "base/text.h"
#include "ops/operation.h"
#include "ops/rotation/workload.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { TOKENS = 5, HEADS = 3, WIDTH = 8, PAIRS = WIDTH / 2 };

typedef enum { NONE, IDLE, OTHER_LAYOUT, LAST_ELEMENT, ONE_NAN, FLOAT_ANGLES, NO_WEIGHT } flaw;

static rope_call_kind kind_of(const char *job, const char *memory) {
    const char *word = rotation_operation.bench->word_of(job, "half", memory);
    return (rope_call_kind)text_index(word, rotation_operation.words, ROPE_CALL_KINDS);
}

static void rotate_row(const variant *who, const float *src, float *dst, int32_t position) {
    const flaw planted = *(const flaw *)who->state;
    const float *weight = ((rotation_workload *)who->load)->args.q.norm_weight;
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
    const variant *who = self;
    const rope_args *args = &((rotation_workload *)who->load)->args;
    const flaw planted = *(const flaw *)who->state;
    for (int row = 0; planted != IDLE && row < TOKENS * HEADS; row++)
        rotate_row(who, (const float *)args->q.src + row * WIDTH,
                   (float *)args->q.dst + row * WIDTH, args->positions[row / HEADS]);
    if (planted == LAST_ELEMENT)
        ((float *)args->q.dst)[TOKENS * HEADS * WIDTH - 1] += 0.1F;
    if (planted == ONE_NAN)
        ((float *)args->q.dst)[1] = NAN;
}

static spot_check judge(const char *job, flaw planted, expectation expect) {
    const rope_spec spec = {.head_dim = WIDTH, .q_heads = HEADS, .base = 9999};
    const rotation_problem details = {rotation_runnable(&spec), .kind = kind_of(job, "malloc")};
    workload *load = workload_open(
        &(scenario){&rotation_workload_type, &details, TOKENS, job, "malloc", "half"}, NULL);
    assert_int_equal((uintptr_t)((rotation_workload *)load)->args.q.dst % 64, 16);
    const spot_check found =
        spot_check_variant(&(variant){load, run, &planted, .expect = expect}, 1);
    workload_close(load);
    return found;
}

static void a_right_output_passes(void **state) {
    (void)state;
    assert_true(judge("rotate", NONE, EXPECT_EXACT).passed);
    assert_true(judge("copy", NONE, EXPECT_EXACT).passed);
    assert_true(judge("prologue", NONE, EXPECT_EXACT).passed);
    assert_true(judge("rotate", IDLE, EXPECT_SAME).passed);
}

static void a_wrong_output_fails_even_a_peer(void **state) {
    (void)state;
    for (flaw planted = IDLE; planted <= ONE_NAN; planted++) {
        assert_false(judge("rotate", planted, EXPECT_ROUGHLY).passed);
        assert_false(judge("copy", planted, EXPECT_ROUGHLY).passed);
    }
    assert_false(judge("prologue", NO_WEIGHT, EXPECT_ROUGHLY).passed);
    assert_false(judge("inverse", NONE, EXPECT_ROUGHLY).passed);
    assert_false(judge("copy", IDLE, EXPECT_SAME).passed);
}

static void drift_is_shown_for_a_peer_and_fails_a_header(void **state) {
    (void)state;
    const spot_check found = judge("rotate", FLOAT_ANGLES, EXPECT_ROUGHLY);
    assert_true(found.passed);
    assert_true(found.errors[0] < 1e-4 && found.errors[2] > 1e-3);
    assert_false(judge("rotate", FLOAT_ANGLES, EXPECT_EXACT).passed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_right_output_passes),
        cmocka_unit_test(a_wrong_output_fails_even_a_peer),
        cmocka_unit_test(drift_is_shown_for_a_peer_and_fails_a_header),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
