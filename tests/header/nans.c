/* A NaN with a full payload stays a NaN in bf16, wherever it comes from. Rounding it without care
 * would carry into the sign, and leave a zero. As a norm's epsilon it is refused. */
#include "expect.h"

enum { WIDTH = 128 };
typedef enum { IN_DATA, IN_WEIGHT, IN_SCALE } source;

/* With `usual`, rows are normalised too, and bf16 ones are written in place. */
static void expect_nans(rope_spec spec, source from, int usual) {
    const rope_plan plan = planned(spec);
    const uint32_t full_payload = 0x7fffffff;
    uint32_t input[WIDTH]; /* each half of either value is the same kind of number in 16 bits */
    uint16_t output[WIDTH];
    float weight[WIDTH];
    rope_args args = {.tokens = 1,
                      .start = 3,
                      .q = {.src = input, .dst = output, .heads = 1, .dst_dtype = ROPE_BF16}};
    for (int i = 0; i < WIDTH; i++) {
        input[i] = from == IN_DATA ? full_payload : 0x3c003c00;
        weight[i] = 1;
        if (from == IN_WEIGHT)
            memcpy(&weight[i], &full_payload, sizeof(float));
    }
    if (from == IN_WEIGHT || usual)
        args.q.norm_weight = weight;
    if (usual && spec.dtype == ROPE_BF16)
        args.q.src = memcpy(output, input, sizeof output);
    if (from == IN_SCALE)
        memcpy(&args.q.scale, &full_payload, sizeof(float));
    EXPECT(rope_apply(&plan, &args) == ROPE_OK);
    for (int i = 0; i < WIDTH; i++)
        EXPECT((output[i] & 0x7fff) > 0x7f80);

    args.q.norm_weight = weight;
    memcpy(&args.q.norm_eps, &full_payload, sizeof(float));
    EXPECT(rope_apply(&plan, &args) == ROPE_BAD_ARGS);
}

int main(void) {
    for (int i = 0; i < 48; i++)
        for (source from = IN_DATA; from <= IN_SCALE; from++)
            expect_nans((rope_spec){.dtype = (rope_dtype)(ROPE_F32 + i / 16),
                                    .layout = (rope_layout)(i % 2),
                                    .head_dim = WIDTH,
                                    .rotary_dim = i & 2 ? WIDTH : 40,
                                    .portable = i >> 2 & 1},
                        from, i & 8);
    return 0;
}
