/* What must hold of any rotary embedding, and values that others have got wrong. */
#include "expect.h"

enum { WIDTH = 64 };

static void scores_depend_only_on_distance(const rope_plan *plan) {
    float q[WIDTH], k[WIDTH], a[WIDTH], b[WIDTH];
    for (int distance = 0; distance < 200000; distance = 7 * distance + 1) {
        fill_random(q, WIDTH), fill_random(k, WIDTH);
        rotate(plan, a, q, distance), rotate(plan, b, k, 0);
        const double score = dot(a, b, WIDTH), size = sqrt(dot(a, a, WIDTH) * dot(b, b, WIDTH));
        for (int start = 2000000; start > 0; start /= 3) {
            rotate(plan, a, q, start + distance), rotate(plan, b, k, start);
            EXPECT_NEAR(dot(a, b, WIDTH), score, 3e-7 * size);
        }
    }
}

static void lengths_are_kept_and_rotations_compose_and_invert(const rope_plan *plan) {
    float x[WIDTH], twice[WIDTH], once[WIDTH];
    for (int first = 1; first < 1 << 24; first = 5 * first + 2) {
        fill_random(x, WIDTH);
        rotate(plan, twice, x, first);
        EXPECT_NEAR(dot(twice, twice, WIDTH) / dot(x, x, WIDTH), 1, 3e-7);
        rotate(plan, twice, twice, -777), rotate(plan, once, x, first - 777);
        rope_args back = one_row(once, once, first - 777);
        for (int i = 0; i < WIDTH; i++)
            EXPECT_NEAR(twice[i], once[i], 1e-6);
        back.inverse = 1;
        EXPECT(rope_apply(plan, &back) == ROPE_OK);
        for (int i = 0; i < WIDTH; i++)
            EXPECT_NEAR(once[i], x[i], 1e-6);
    }
}

static void rotate_half_agrees(void) {
    const rope_plan plan = planned((rope_spec){.head_dim = WIDTH, .base = 500000});
    float x[WIDTH], y[WIDTH];
    fill_random(x, WIDTH);
    rotate(&plan, y, x, 131071);
    for (int i = 0; i < WIDTH; i++) {
        const double angle = 131071 * pow(500000, -2.0 * (i % (WIDTH / 2)) / WIDTH);
        const double rotated_half = i < WIDTH / 2 ? -x[i + WIDTH / 2] : x[i - WIDTH / 2];
        EXPECT_NEAR(y[i], x[i] * cos(angle) + rotated_half * sin(angle), 5e-7);
    }
}

static void pairs_rotate_by_the_known_angles(void) {
    rope_plan plan = planned((rope_spec){.head_dim = 4, .layout = ROPE_INTERLEAVED});
    float y[8];
    rotate(&plan, y, (const float[]){2, 3, 10, 20}, 1);
    EXPECT_NEAR(atan2f(y[1], y[0]) - atan2(3, 2), 1, 5e-7);
    EXPECT_NEAR(atan2f(y[3], y[2]) - atan2(20, 10), 0.01, 5e-7);

    /* Partial rotation takes its exponent and distance from the slice; proportional from the head.
     */
    const float x[8] = {1, 1, 0, 0, 0, 0, NAN, -0.0F};
    plan = planned((rope_spec){.head_dim = 8, .rotary_dim = 4});
    rotate(&plan, y, x, 1);
    EXPECT_NEAR(y[2], sin(1), 2e-7);
    EXPECT_NEAR(y[3], sin(0.01), 2e-7);
    EXPECT(same_bytes(x + 4, y + 4, 4 * sizeof *x));
    plan = planned((rope_spec){.head_dim = 8,
                               .scaling = {.type = ROPE_SCALING_PROPORTIONAL, .turning_pairs = 2}});
    rotate(&plan, y, x, 1);
    EXPECT_NEAR(y[4], sin(1), 2e-7);
    EXPECT_NEAR(y[5], sin(0.1), 2e-7);
    EXPECT(same_bytes(x + 6, y + 6, 2 * sizeof *x) && same_bytes(x + 2, y + 2, 2 * sizeof *x));
}

static void shifts_do_not_apply_the_gain_again(void) {
    const rope_plan plan =
        planned((rope_spec){.head_dim = WIDTH,
                            .max_position = 4096,
                            .scaling = {.type = ROPE_SCALING_YARN, .factor = 4}});
    float x[WIDTH], shifted[WIDTH], fresh[WIDTH];
    fill_random(x, WIDTH);
    rotate(&plan, shifted, x, 100), rotate(&plan, fresh, x, 90);
    rope_args step = one_row(shifted, shifted, 0);
    step.positions = (const int32_t[]){-1};
    step.shift = 1;
    for (int i = 0; i < 10; i++)
        EXPECT(rope_apply(&plan, &step) == ROPE_OK);
    EXPECT_NEAR(sqrt(dot(fresh, fresh, WIDTH) / dot(x, x, WIDTH)), 1.138629436, 1e-6);
    for (int i = 0; i < WIDTH; i++)
        EXPECT_NEAR(shifted[i], fresh[i], 3e-6);
}

/* Projects one input with weights in either layout, and compares the attention scores. */
static void converted_weights_give_the_same_scores(rope_layout from) {
    enum { HEADS = 2, HEAD = 12, INPUTS = 5, ROWS = HEADS * HEAD };
    rope_spec spec = {.layout = from, .head_dim = HEAD, .rotary_dim = 8, .rotary_offset = 3};
    const rope_layout to = from == ROPE_HALF ? ROPE_INTERLEAVED : ROPE_HALF;
    float weights[2][ROWS][INPUTS], input[2][INPUTS], rows[2][2][ROWS];
    fill_random(&weights[0][0][0], ROWS * INPUTS), fill_random(&input[0][0], 2 * INPUTS);
    EXPECT(rope_convert_layout(&spec, to, weights[1], weights[0], HEADS, sizeof weights[0][0]) ==
           ROPE_OK);
    EXPECT(!same_bytes(weights[0], weights[1], sizeof weights[0]));
    for (int side = 0; side < 2; side++, spec.layout = to) {
        const rope_plan plan = planned(spec);
        for (int i = 0; i < 2 * ROWS; i++)
            rows[side][i / ROWS][i % ROWS] =
                (float)dot(weights[side][i % ROWS], input[i / ROWS], INPUTS);
        const rope_args args = {.tokens = 2,
                                .positions = (const int32_t[]){3, 1000},
                                .q = {.src = rows[side], .dst = rows[side], .heads = HEADS}};
        EXPECT(rope_apply(&plan, &args) == ROPE_OK);
    }
    for (int at = 0; at < ROWS; at += HEAD)
        EXPECT_NEAR(dot(rows[0][0] + at, rows[0][1] + at, HEAD),
                    dot(rows[1][0] + at, rows[1][1] + at, HEAD), 1e-9);
}

/* What the manual says of repeated shifts: their roundings add up, and do not cancel. */
static void repeated_shifts_cost_up_to_a_rounding_each(void) {
    enum { SHIFTS = 1000, PAIRS = WIDTH / 2, ONE_IN_F16 = 0x3c00 };
    const rope_plan plan = planned((rope_spec){.dtype = ROPE_F16, .head_dim = WIDTH});
    uint16_t key[WIDTH];
    for (int i = 0; i < WIDTH; i++)
        key[i] = ONE_IN_F16;
    const rope_args args = {.tokens = 1,
                            .positions = (const int32_t[]){-1},
                            .k = {.src = key, .dst = key, .heads = 1},
                            .shift = 1};
    for (int i = 0; i < SHIFTS; i++)
        EXPECT(rope_apply(&plan, &args) == ROPE_OK);
    EXPECT(key[PAIRS - 1] == ONE_IN_F16 && key[WIDTH - 1] == ONE_IN_F16);
    EXPECT(SHIFTS * pow(10000, -(PAIRS - 1.0) / PAIRS) > 0.1); /* the radians that it missed */
}

static void alibi_subtracts_slope_times_distance(void) {
    const rope_plan plan = planned((rope_spec){.alibi_max_bias = 8, .q_heads = 3});
    float scores[3][4] = {{1, 1, 1, -INFINITY}};
    const rope_args args = {
        .tokens = 1, .start = 2, .keys = 4, .q = {.src = scores, .dst = scores, .heads = 3}};
    EXPECT(rope_apply(&plan, &args) == ROPE_OK);
    EXPECT(scores[0][0] == 1 - 2 / 16.0 && scores[0][2] == 1 && scores[0][3] == -INFINITY);
    EXPECT(scores[1][1] == -1 / 256.0 && scores[2][0] == -2 / 4.0 && scores[2][3] == -1 / 4.0);
}

static void alibi_has_calls_of_its_own(void) {
    rope_alibi_plan plan;
    float scores[2][3] = {{0}};
    const rope_alibi_args args = {.tokens = 1, .keys = 3, .src = scores, .dst = scores, .start = 2};
    EXPECT(rope_alibi_init(&plan, &(rope_alibi_spec){.heads = 2}) == ROPE_OK);
    EXPECT(rope_alibi_apply(&plan, &args) == ROPE_OK);
    EXPECT(scores[0][0] == -2 / 16.0 && scores[1][1] == -1 / 256.0);
    EXPECT(rope_alibi_init(&plan, &(rope_alibi_spec){0}) == ROPE_BAD_SPEC);
    EXPECT(rope_alibi_apply(&plan, &args) == ROPE_BAD_SPEC);
}

int main(void) {
    for (int i = 0; i < 4; i++) {
        const rope_layout layout = (rope_layout)(i % 2);
        const rope_plan plan = planned(
            (rope_spec){.head_dim = WIDTH,
                        .layout = layout,
                        .max_position = 8192,
                        .scaling = {.type = i / 2 ? ROPE_SCALING_LLAMA3 : ROPE_SCALING_DEFAULT,
                                    .factor = i / 2 ? 8 : 0}});
        scores_depend_only_on_distance(&plan);
        lengths_are_kept_and_rotations_compose_and_invert(&plan);
        converted_weights_give_the_same_scores(layout);
    }
    rotate_half_agrees();
    pairs_rotate_by_the_known_angles();
    shifts_do_not_apply_the_gain_again();
    repeated_shifts_cost_up_to_a_rounding_each();
    alibi_subtracts_slope_times_distance();
    alibi_has_calls_of_its_own();
    return 0;
}
