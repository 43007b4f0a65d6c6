/* Calls that are long enough for whole blocks, token streams and non-temporal stores give the
 * portable kernels' bits. Prints the kernel of each type and layout, for both orders of the tensor.
 */
#include "expect.h"

enum { TOKENS = 203, HEADS = 6, WIDTH = 128, COUNT = TOKENS * HEADS * WIDTH, LINE = 64 };

static float input[COUNT];
static char wanted[sizeof input], memory[sizeof input + (size_t)2 * LINE];

/* Runs that end at a block's end, within one, and past the table, with lone positions between. */
static void draw_positions(int32_t *positions) {
    for (int i = 0; i < TOKENS; i++)
        positions[i] = i < 85 ? i : i < 100 ? 7 * i : 4096 - 170 + i;
}

static const char *compare(rope_dtype dtype, rope_layout layout, rope_order order, int skew,
                           int in_place) {
    rope_spec spec = {.dtype = dtype, .layout = layout, .head_dim = WIDTH, .max_position = 4096};
    const size_t bytes = (size_t)COUNT * (dtype == ROPE_F32 ? 4 : 2);
    void *table = malloc(rope_table_bytes(&spec) + 1);
    rope_plan plan;
    EXPECT(rope_init(&plan, &spec, table) == ROPE_OK);
    spec.portable = 1;
    const rope_plan portable = planned(spec);

    int32_t positions[TOKENS];
    draw_positions(positions);
    rope_args args = {.tokens = TOKENS,
                      .positions = positions,
                      .order = order,
                      .q = {.src = input, .dst = wanted, .heads = HEADS}};
    EXPECT(rope_apply(&portable, &args) == ROPE_OK);
    args.q.dst = memory + (0 - (uintptr_t)memory) % LINE + skew;
    memset(memory, 0xff, sizeof memory);
    if (in_place)
        args.q.src = memcpy(args.q.dst, input, bytes);
    EXPECT(rope_apply(&plan, &args) == ROPE_OK);
    EXPECT(same_bytes(args.q.dst, wanted, bytes));
    free(table);
    return rope_kernel_name(&plan, &args);
}

int main(void) {
    /* Each half is an ordinary number in either 16-bit type, and the whole is one in f32. */
    for (uint32_t i = 0; i < COUNT; i++) {
        const uint32_t bits = (i * 2654435761U & 0x83ff83ffU) | 0x3c003c00U;
        memcpy(&input[i], &bits, sizeof bits);
    }
    for (int i = 0; i < 6; i++) {
        const rope_dtype dtype = (rope_dtype)(ROPE_F32 + i / 2);
        const rope_layout layout = (rope_layout)(i % 2);
        for (rope_order order = ROPE_BSHD; order <= ROPE_BHSD; order++) {
            compare(dtype, layout, order, 0, 1);
            compare(dtype, layout, order, 4, 0), compare(dtype, layout, order, 16, 0);
            puts(compare(dtype, layout, order, 0, 0));
        }
    }
    return 0;
}
