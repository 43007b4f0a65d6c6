/* The scaling schemes and the spec's limits, against libm and known values. */
#include "front/spec.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define assert_near(value, wanted, tolerance) assert_true(fabs((value) - (wanted)) <= (tolerance))

static double frequency(rope_spec spec, int pair) {
    double all[ROPE_MAX_PAIRS] = {0};
    assert_null(rope_spec_fault(&spec));
    rope_frequencies(&spec, all);
    return all[pair];
}

static rope_spec yarn(double factor) {
    return (rope_spec){
        .head_dim = 64,
        .rotary_dim = 64,
        .base = 150000,
        .scaling = {.type = ROPE_SCALING_YARN, .original_max_position = 4096, .factor = factor}};
}

static void plain_frequencies_match_pow(void **state) {
    (void)state;
    const double bases[] = {1.5, 1e4, 5e5, 1e8, 1e30};
    for (int b = 0; b < 5; b++)
        for (int pairs = 1; pairs <= ROPE_MAX_PAIRS; pairs = pairs * 3 / 2 + 1)
            for (int i = 0; i < pairs; i++) {
                const double exact = (double)powl(bases[b], -(long double)i / pairs);
                const rope_spec spec = {.head_dim = 2 * pairs, .base = bases[b]};
                assert_near(frequency(spec, i), exact, 3e-14 * exact);
            }
}

static void partial_counts_the_slice_and_proportional_the_head(void **state) {
    (void)state;
    assert_near(frequency((rope_spec){.head_dim = 8, .rotary_dim = 4}, 1), 0.01, 1e-16);
    const rope_spec spec = {.head_dim = 8,
                            .scaling = {.type = ROPE_SCALING_PROPORTIONAL, .turning_pairs = 2}};
    assert_near(frequency(spec, 1), 0.1, 1e-15);
    assert_true(frequency(spec, 2) == 0);
}

static void yarn_rounds_its_ramp_unless_told_not_to(void **state) {
    (void)state;
    const rope_spec rounded = yarn(32);
    rope_spec exact = rounded;
    exact.scaling.no_truncate = 1;
    assert_near(rope_yarn_pair(&exact, 32), 8.0928, 1e-4);
    assert_near(rope_yarn_pair(&exact, 1), 17.3980, 1e-4);
    assert_near(frequency(rounded, 12), pow(150000, -12.0 / 32) * (0.6 + 0.4 / 32), 1e-16);
    assert_near(4096 * (frequency(rounded, 12) - frequency(exact, 12)), 0.90, 0.01);
}

static void a_stated_gain_is_final_and_two_mscales_divide(void **state) {
    (void)state;
    rope_spec spec = yarn(40);
    spec.scaling.mscale = 0.707;
    assert_near(rope_gain(&spec), 1.3689, 1e-4);
    spec.scaling.mscale_all_dim = 0.707;
    assert_true(rope_gain(&spec) == 1);
    spec.attention_factor = 1.4852;
    assert_true(rope_gain(&spec) == 1.4852);
}

static void llama3_blends_between_its_bands_or_steps(void **state) {
    (void)state;
    rope_spec spec = {
        .head_dim = 128,
        .base = 5e5,
        .scaling = {.type = ROPE_SCALING_LLAMA3, .original_max_position = 8192, .factor = 8}};
    for (int high = 1; high <= 4; high += 3)
        for (int i = 0; i < 64; i++) {
            const double plain = pow(5e5, -i / 64.0), turns = 8192 * plain / (2 * M_PI);
            const double kept = turns > high ? 1 : turns < 1 ? 0 : (turns - 1) / (high - 1);
            spec.scaling.high_freq_factor = high;
            assert_near(frequency(spec, i), plain * (kept + (1 - kept) / 8), 1e-13 * plain);
        }
}

static void the_stated_length_alone_decides(void **state) {
    (void)state;
    const double ones[] = {1, 1}, fives[] = {5, 5};
    const struct {
        rope_scheme type;
        int seq_len;
        double slowed;
    } cases[] = {{ROPE_SCALING_DYNAMIC, 16, 1},        {ROPE_SCALING_DYNAMIC, 8192, 7},
                 {ROPE_SCALING_DYNAMIC, 16, 1},        {ROPE_SCALING_QWEN_DYNAMIC, 2048, 1},
                 {ROPE_SCALING_QWEN_DYNAMIC, 2049, 3}, {ROPE_SCALING_QWEN_DYNAMIC, 4096, 3},
                 {ROPE_SCALING_QWEN_DYNAMIC, 4097, 7}, {ROPE_SCALING_LONGROPE, 2048, 1},
                 {ROPE_SCALING_LONGROPE, 2049, 5}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        rope_spec spec = {.head_dim = 4, .max_position = 2048, .seq_len = cases[i].seq_len};
        spec.scaling.type = cases[i].type;
        spec.scaling.factor = cases[i].type == ROPE_SCALING_QWEN_DYNAMIC ? 0 : 2;
        if (cases[i].type == ROPE_SCALING_LONGROPE)
            spec.scaling.short_factor = ones, spec.scaling.long_factor = fives;
        const double gain = cases[i].type == ROPE_SCALING_LONGROPE ? sqrt(12.0 / 11) : 1;
        assert_near(frequency(spec, 1), 0.01 / cases[i].slowed, 1e-16);
        assert_near(rope_gain(&spec), gain, 1e-15);
    }
}

static void mrope_takes_chunks_or_turns(void **state) {
    (void)state;
    rope_spec spec = {.head_dim = 128, .mrope_section = {24, 20, 20}};
    for (int i = 0; i < 64; i++) {
        spec.mrope_interleaved = 0;
        assert_int_equal(rope_pair_axis(&spec, i), (i >= 24) + (i >= 44));
        spec.mrope_interleaved = 1;
        assert_int_equal(rope_pair_axis(&spec, i), i < 60 ? i % 3 : 0);
    }
}

static void alibi_fills_in_between_for_the_extra_heads(void **state) {
    (void)state;
    const rope_alibi_spec spec = {.heads = 12, .max_bias = 8};
    for (int head = 0; head < 8; head++)
        assert_true(rope_alibi_slope(&spec, head) == ldexp(1, -head - 1));
    for (int head = 8; head < 12; head++)
        assert_near(rope_alibi_slope(&spec, head), exp2(7.5 - head), 1e-15);
}

static void faults_name_their_field(void **state) {
    (void)state;
    const struct {
        rope_spec spec;
        const char *named;
    } cases[] = {
        {{.head_dim = 65}, "rotary_dim"},
        {{.head_dim = 64, .rotary_dim = 66}, "head_dim"},
        {{.head_dim = 64, .rotary_dim = 2, .rotary_offset = INT32_MAX}, "rotary_offset"},
        {{.head_dim = 64, .base = NAN}, "base"},
        {{.head_dim = 64, .base = -1e4}, "base"},
        {{.head_dim = 64, .attention_factor = -1}, "attention_factor"},
        {{.head_dim = 64, .scaling = {.factor = INFINITY}}, "factor"},
        {{.head_dim = 64, .scaling = {.type = ROPE_SCALING_YARN}}, "original_max_position"},
        {{.head_dim = 64, .scaling = {.type = ROPE_SCALING_CUSTOM}}, "frequencies"},
        {{.head_dim = 64, .mrope_section = {16, 24, 24}}, "mrope_section"},
        {{.alibi_max_bias = 8}, "q_heads"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const char *fault = rope_spec_fault(&cases[i].spec);
        assert_true(fault && strstr(fault, cases[i].named));
    }
    assert_null(rope_spec_fault(&(rope_spec){.head_dim = 65, .rotary_dim = 64}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_frequencies_match_pow),
        cmocka_unit_test(partial_counts_the_slice_and_proportional_the_head),
        cmocka_unit_test(yarn_rounds_its_ramp_unless_told_not_to),
        cmocka_unit_test(a_stated_gain_is_final_and_two_mscales_divide),
        cmocka_unit_test(llama3_blends_between_its_bands_or_steps),
        cmocka_unit_test(the_stated_length_alone_decides),
        cmocka_unit_test(mrope_takes_chunks_or_turns),
        cmocka_unit_test(alibi_fills_in_between_for_the_extra_heads),
        cmocka_unit_test(faults_name_their_field),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
