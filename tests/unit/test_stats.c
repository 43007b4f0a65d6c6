/* Statistics and selection, on seeded samples. */
#include "base/random.h"
#include "measure/stats.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <math.h>

#define assert_near(a, b, tolerance) assert_true(fabs((a) - (b)) <= (tolerance))

/* 2% jitter on a machine that slows by `slowdown` halfway through. */
static samples jittered(double ns, double slowdown, uint64_t seed) {
    samples made = {.count = MAX_ROUNDS};
    for (int i = 0; i < made.count; i++)
        made.ns[i] = (float)(ns * (1 + 0.02 * random_signed(&seed)) * (i > 31 ? 1 + slowdown : 1));
    return made;
}

static void interval_uses_the_tabulated_order_statistics(void **state) {
    (void)state;
    static const int ranks[][2] = {{5, 1}, {6, 1}, {9, 2}, {21, 6}, {31, 10}, {63, 24}};
    for (size_t row = 0; row < sizeof ranks / sizeof *ranks; row++) {
        samples falling = {.count = ranks[row][0]};
        for (int i = 0; i < falling.count; i++)
            falling.ns[i] = (float)(falling.count - i);
        const estimate found = stats_median(&falling);
        assert_near(found.median, (falling.count + 1) / 2.0, 0);
        assert_near(found.low, ranks[row][1], 0);
        assert_near(found.high, falling.count + 1 - ranks[row][1], 0);
    }
    assert_true(isnan(stats_median(&(samples){0}).median));
}

static void pairing_cancels_a_slowdown_and_the_control_reports_it(void **state) {
    (void)state;
    const samples fast = jittered(100, 0.3, 1), slow = jittered(105, 0.3, 2);
    const estimate ratio = stats_ratio(&slow, &fast);
    assert_true(ratio.low > 1.03 && ratio.high < 1.07);
    assert_near(stats_drift(&fast), 0.3, 0.02);
    const samples steady = jittered(100, 0, 1);
    assert_near(stats_drift(&steady), 0, 0.02);
}

static void outliers_do_not_decide(void **state) {
    (void)state;
    samples fast = jittered(100, 0, 1);
    const samples slow = jittered(104, 0, 2);
    for (int i = 0; i < 10; i++)
        fast.ns[6 * i] *= 50;
    finalist finalists[] = {{&slow, false, 1, false}, {&fast, true, 9, false}};
    assert_int_equal(stats_pick(finalists, 2, 0.005), 1);
}

static void equal_kernels_tie_and_the_simplest_wins_every_time(void **state) {
    (void)state;
    int simplest = 0;
    for (uint64_t seed = 0; seed < 400; seed += 4) {
        const samples a = jittered(100, 0, seed), b = jittered(100, 0, seed + 1);
        const samples c = jittered(100, 0, seed + 2), far = jittered(110, 0, seed + 3);
        finalist finalists[] = {{&a, true, 1, false},
                                {&b, false, 8, false},
                                {&c, false, 2, false},
                                {&far, false, 1, false}};
        simplest += stats_pick(finalists, 4, stats_noise(&a, &b)) == 2;
        assert_true(finalists[0].tied && finalists[1].tied);
        assert_false(finalists[3].tied);
    }
    assert_int_equal(simplest, 100);
}

static void noise_makes_a_tie_but_concedes_little_speed(void **state) {
    (void)state;
    const samples fast = jittered(100, 0, 1), slow = jittered(104, 0, 2);
    finalist finalists[] = {{&fast, true, 8, false}, {&slow, false, 1, false}};
    assert_int_equal(stats_pick(finalists, 2, 0.1), 0);
    assert_true(finalists[1].tied);
}

static void a_doubtful_tie_concedes_nothing(void **state) {
    (void)state;
    const samples fast = {5, {100, 100, 100, 100, 100}}, unsure = {5, {97, 99, 101, 104, 108}};
    finalist finalists[] = {{&unsure, false, 1, false}, {&fast, true, 8, false}};
    assert_int_equal(stats_pick(finalists, 2, 0.03), 1);
    assert_true(finalists[0].tied);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(interval_uses_the_tabulated_order_statistics),
        cmocka_unit_test(pairing_cancels_a_slowdown_and_the_control_reports_it),
        cmocka_unit_test(outliers_do_not_decide),
        cmocka_unit_test(equal_kernels_tie_and_the_simplest_wins_every_time),
        cmocka_unit_test(noise_makes_a_tie_but_concedes_little_speed),
        cmocka_unit_test(a_doubtful_tie_concedes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
