/* One wrapper file against the contract in simd/portable.h, lane by lane. Compile it with
 * -include simd/NAME.h. Prints the lane count, which is 0 if this CPU lacks the target. */
#include "base/random.h"
#include "check/arena.h"
#include "check/element.h"
#include "simd/shared/elements.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define TEST static SIMD_TARGET __attribute__((noinline))
#define EXPECT(got, wanted) expect(#got, __LINE__, got, wanted)
/* Every lane i of a vector against a scalar expression. */
#define EXPECT_LANES(vector, canonical, wanted)                                                    \
    do {                                                                                           \
        uint32_t got[MAX_LANES];                                                                   \
        simd_store32(got, vector, SIMD_LANES);                                                     \
        for (int i = 0; i < SIMD_LANES; i++)                                                       \
            expect(#vector, __LINE__, canonical(got[i]), canonical(wanted));                       \
    } while (0)
#define EXPECT_BITS(vector, wanted) EXPECT_LANES(simd_floats(vector), (uint32_t), wanted)
#define EXPECT_FLOATS(vector, wanted) EXPECT_LANES(vector, one_nan, bits_of(wanted))

enum { MAX_LANES = 64, SAMPLES = 1 << 15, CANARY = 0xff };

static void expect(const char *what, int line, uint32_t got, uint32_t wanted) {
    if (got != wanted) {
        fprintf(stderr, "line %d: %s is %#x, not %#x\n", line, what, got, wanted);
        exit(1);
    }
}

static uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static float float_of(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static uint32_t one_nan(uint32_t bits) { return isnan(float_of(bits)) ? UINT32_MAX : bits; }

static uint32_t draw(void) {
    static uint64_t state = 1;
    return (uint32_t)(random_bits(&state) >> 32);
}

/* n lanes of `size` bytes, which end at a guard page or start `gap` bytes after one. */
SIMD_FN void check_access(int size, int n, bool at_end, int gap) {
    const int whole = size * SIMD_LANES;
    const int bytes = n <= 0 ? 0 : rope_min(size * n, whole);
    uint8_t *memory = (uint8_t *)arena_take("a buffer", gap + bytes, at_end) + gap;
    _Alignas(4) uint8_t pattern[4 * MAX_LANES], loaded[4 * MAX_LANES];
    for (int i = 0; i < whole; i++)
        pattern[i] = (uint8_t)(1 + i % 250);
    if (size == 4) {
        simd_store32(memory, simd_load32(pattern, SIMD_LANES), n);
        simd_store32(loaded, simd_load32(memory, n), SIMD_LANES);
    } else {
        simd_store16(memory, simd_load16(pattern, SIMD_LANES), n);
        simd_store16(loaded, simd_load16(memory, n), SIMD_LANES);
    }
    for (int i = -gap; i < bytes; i++)
        EXPECT(memory[i], i < 0 ? CANARY : pattern[i]);
    for (int i = 0; i < whole; i++)
        EXPECT(loaded[i], i < bytes ? pattern[i] : 0);
    arena_release();
}

SIMD_FN void check_length(int n) {
    for (int size = 2; size <= 4; size += 2)
        for (int place = 0; place < 3; place++)
            check_access(size, n, place == 0, place == 1 ? 0 : 2);
}

/* A wrapper may treat a length that the compiler knows in another way. */
TEST void check_memory(void) {
    for (int n = -SIMD_LANES - 1; n <= 2 * SIMD_LANES + 33; n++)
        check_length(n);
    check_length(-8), check_length(-4), check_length(0), check_length(2), check_length(4);
    check_length(6), check_length(8), check_length(12), check_length(16);
}

/* The bits of `v` in a 16-bit type, against `wanted`. Subnormal bf16 results may be flushed. */
TEST void expect_narrowed(rope_dtype dtype, const uint32_t *values, const uint32_t *wanted) {
    uint16_t got[MAX_LANES], words[2 * MAX_LANES];
    const simd_f32 v = simd_load32(values, SIMD_LANES);
    if (dtype == ROPE_F16) {
        simd_store_f16(got, 0, v, SIMD_LANES);
    } else {
        simd_store_bf16(got, 0, simd_tidy_nan(v), SIMD_LANES);
        simd_store_words(words, 0, simd_tidy_nan(v),
                         simd_flip(simd_tidy_nan(v), simd_isplat(1U << 31)), SIMD_LANES);
    }
    for (ptrdiff_t i = 0; i < SIMD_LANES; i++) {
        if (dtype == ROPE_BF16 && fpclassify(float_of(values[i])) == FP_SUBNORMAL)
            continue;
        EXPECT(element_canonical(got[i], dtype), element_canonical(wanted[i], dtype));
        for (int odd = 0; dtype == ROPE_BF16 && odd < 2; odd++)
            EXPECT(element_canonical(words[2 * i + odd] ^ odd << 15, dtype),
                   element_canonical(wanted[i], dtype));
    }
}

/* Every value of the type, and the floats just below, at and just above the tie that follows it. */
TEST void check_type(rope_dtype dtype) {
    for (int first = 0; first < 1 << 16; first += SIMD_LANES) {
        uint16_t halves[MAX_LANES];
        uint32_t values[4][MAX_LANES], wanted[4][MAX_LANES];
        for (int i = 0; i < SIMD_LANES; i++) {
            const uint32_t half = halves[i] = (uint16_t)(first + i);
            const double value = element_value(half, dtype);
            const double tie = value + copysign(element_half_ulp(half, dtype), value);
            const bool finite = isfinite(value);
            values[0][i] = bits_of((float)value), wanted[0][i] = half;
            for (uint32_t step = 0; step < 3; step++) {
                values[1 + step][i] = finite ? bits_of((float)tie) - 1 + step : values[0][i];
                wanted[1 + step][i] = half + (finite && step + (half & 1) > 1);
            }
        }
        EXPECT_FLOATS(simd_load(halves, 0, dtype, SIMD_LANES), float_of(values[0][i]));
        for (int row = 0; row < 4; row++)
            expect_narrowed(dtype, values[row], wanted[row]);
    }
}

TEST void check_extremes(void) {
    static const uint32_t cases[][3] = {/* f32, f16, bf16 */
                                        {0x7f800001, 0x7e00, 0x7fc0}, {0xffffffff, 0x7e00, 0x7fc0},
                                        {0x7f7fffff, 0x7c00, 0x7f80}, {0xc7800000, 0xfc00, 0xc780},
                                        {0x50000000, 0x7c00, 0x5000}, {0x80800000, 0x8000, 0x8080}};
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
        uint32_t rows[3][MAX_LANES];
        for (int i = 0; i < 3 * MAX_LANES; i++)
            rows[i / MAX_LANES][i % MAX_LANES] = cases[c][i / MAX_LANES];
        expect_narrowed(ROPE_F16, rows[0], rows[1]);
        expect_narrowed(ROPE_BF16, rows[0], rows[2]);
    }
}

/* Operands of one of three kinds: any bits, terms that cancel, and a product that is a tie between
 * two floats, which an addend too small to show in a double then tips. */
static void draw_operands(uint32_t kind, float *a, float *b, float *c) {
    *a = float_of(draw()), *b = float_of(draw()), *c = float_of(draw());
    if (kind == 0)
        return;
    *a = (float)(4097 + 2 * (draw() % 800)), *b = (float)(4097 + 2 * (draw() % 800));
    *a = draw() % 2 ? *a : -*a;
    *c = kind == 1 ? -*a * *b : ldexpf((float)(draw() % 3) - 1, -40);
}

TEST void check_arithmetic(void) {
    float a[MAX_LANES], b[MAX_LANES], c[MAX_LANES];
    for (int i = 0; i < SIMD_LANES; i++)
        draw_operands(draw() % 3, &a[i], &b[i], &c[i]);
    const simd_f32 x = simd_load32(a, SIMD_LANES), y = simd_load32(b, SIMD_LANES);
    const simd_f32 z = simd_load32(c, SIMD_LANES);
    EXPECT_FLOATS(simd_splat(a[0]), a[0]);
    EXPECT_FLOATS(simd_add(x, y), a[i] + b[i]);
    EXPECT_FLOATS(simd_sub(x, y), a[i] - b[i]);
    EXPECT_FLOATS(simd_mul(x, y), a[i] * b[i]);
    EXPECT_FLOATS(simd_fma(x, y, z), fmaf(a[i], b[i], c[i]));
    EXPECT_FLOATS(simd_fnma(x, y, z), fmaf(-a[i], b[i], c[i]));
    EXPECT_FLOATS(simd_add(simd_mul(x, y), z), (float)((double)a[i] * b[i]) + c[i]);
}

TEST void check_integers(void) {
    uint32_t a[MAX_LANES], b[MAX_LANES];
    float fractions[MAX_LANES];
    for (int i = 0; i < SIMD_LANES; i++) {
        a[i] = draw(), b[i] = draw();
        fractions[i] = ldexpf((float)(int32_t)a[i], -1 - (int)(b[i] % 36));
    }
    const simd_u32 x = simd_bits(simd_load32(a, SIMD_LANES));
    const simd_u32 y = simd_bits(simd_load32(b, SIMD_LANES));
    EXPECT_BITS(simd_isplat(a[0]), a[0]);
    EXPECT_BITS(simd_lane_numbers(), i);
    EXPECT_BITS(simd_iadd(x, y), a[i] + b[i]);
    EXPECT_BITS(simd_imul(x, y), a[i] * b[i]);
    EXPECT_BITS(simd_and(x, y), a[i] & b[i]);
    EXPECT_BITS(simd_xor(x, y), a[i] ^ b[i]);
    EXPECT_BITS(simd_left(x, 31), a[i] << 31);
    EXPECT_BITS(simd_right(x, 1), a[i] >> 1);
    EXPECT_BITS(simd_widen(simd_narrow(x)), a[i] & 0xffff0000);
    EXPECT_BITS(simd_to_int(simd_load32(fractions, SIMD_LANES)), (int32_t)fractions[i]);
    EXPECT_FLOATS(simd_from_int(x), (float)(int32_t)a[i]);
    EXPECT_BITS(simd_bits(simd_select(x, simd_floats(y), simd_floats(x))),
                a[i] >> 31 ? a[i] : b[i]);
}

TEST void check_maxima(void) {
    float a[MAX_LANES] = {0}, b[MAX_LANES], largest = -INFINITY;
    for (int i = 0; i < SIMD_LANES; i++) {
        a[i] = (float)(int32_t)draw(), b[i] = draw() % 8 ? (float)(int32_t)draw() : NAN;
        largest = i < 16 ? fmaxf(largest, a[i]) : largest;
    }
    const simd_f32 x = simd_load32(a, SIMD_LANES), y = simd_load32(b, SIMD_LANES);
    EXPECT_FLOATS(simd_max(x, y), a[i] > b[i] ? a[i] : b[i]);
    EXPECT(bits_of(simd_largest(x)), bits_of(largest));
}

/* Bytes of both signs, which end at a guard page. */
TEST void check_bytes(void) {
    const int count = rope_min(SIMD_LANES, 16);
    int8_t *bytes = arena_take("bytes", count, true);
    uint32_t got[MAX_LANES];
    for (int i = 0; i < count; i++)
        bytes[i] = (int8_t)(131 + 97 * i);
    simd_store32(got, simd_floats(simd_load_bytes(bytes)), SIMD_LANES);
    for (int i = 0; i < count; i++)
        EXPECT(got[i], (uint32_t)(int32_t)bytes[i]);
    EXPECT_BITS(simd_widen(simd_splat16(0x8421)), 0x84210000);
    arena_release();
}

TEST void check_shuffles(void) {
    const int lanes = SIMD_LANES;
    const simd_f32 a = simd_floats(simd_lane_numbers());
    const simd_f32 b = simd_floats(simd_iadd(simd_lane_numbers(), simd_isplat(lanes)));
    EXPECT_BITS(simd_bits(simd_even(a, b)), 2 * i);
    EXPECT_BITS(simd_bits(simd_odd(a, b)), 2 * i + 1);
    EXPECT_BITS(simd_bits(simd_zip_low(a, b)), i / 2 + i % 2 * lanes);
    EXPECT_BITS(simd_bits(simd_zip_high(a, b)), (lanes + i) / 2 + (lanes + i) % 2 * lanes);
#ifdef HAS_NEIGHBOURS
    EXPECT_BITS(simd_bits(simd_swap(a)), i ^ 1);
#endif
}

/* Terms of many sizes, so that another order of additions shows. */
TEST void check_totals(void) {
    float rows[4][MAX_LANES], totals[4];
    for (int i = 0; i < 4 * SIMD_LANES; i++)
        rows[i % 4][i / 4] = ldexpf((float)(draw() % 100000), -(int)(draw() % 20));
    simd_store_totals(totals, simd_load32(rows[0], SIMD_LANES), simd_load32(rows[1], SIMD_LANES),
                      simd_load32(rows[2], SIMD_LANES), simd_load32(rows[3], SIMD_LANES));
    for (int row = 0; row < 4; row++) {
        for (int apart = 1; apart < SIMD_LANES; apart *= 2)
            for (int i = 0; i < SIMD_LANES; i += 2 * apart)
                rows[row][i] += rows[row][i + apart];
        EXPECT(bits_of(totals[row]), bits_of(rows[row][0]));
    }
}

TEST int check_all(void) {
    check_memory();
    check_shuffles();
    check_bytes();
    for (int i = 0; i < SAMPLES; i += SIMD_LANES) {
        check_integers();
        check_arithmetic();
        check_maxima();
        check_totals();
    }
    check_type(ROPE_F16);
    check_type(ROPE_BF16);
    check_extremes();
    return SIMD_LANES;
}

int main(void) { printf("%d\n", simd_supported() ? check_all() : 0); }
