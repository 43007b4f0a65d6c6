/* Attention over unit normal inputs. Prints the largest error as a share of its row's largest
 * output, and fails if any element is outside the reference's bound.
 * usage: long_attention KEYS WIDTH TOKENS */
#include "base/memory.h"
#include "base/random.h"
#include "ops/attention/problem.h"
#include "ops/attention/reference.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { GROUP = 4, DISTINCT = 1 << 16 };

extern const header_api probed_header;

/* Its values are drawn from a pool, since that is quicker. */
static drawn_tensor normal_tensor(rope_dtype dtype, rope_shape shape) {
    static uint64_t random = 1;
    static uint32_t pool[DISTINCT];
    for (int i = 0; i < DISTINCT; i += 2) {
        const double radius = sqrt(-2 * log((1 - random_signed(&random)) / 2.0));
        const double value = radius * cos(M_PI * random_signed(&random));
        pool[i] = element_encode(value, dtype), pool[i + 1] = element_encode(-value, dtype);
    }
    const ptrdiff_t count = shape.tokens * shape.heads * shape.width;
    char *data = memory_zeroed(count, rope_bytes(dtype, 1));
    for (ptrdiff_t i = 0; i < count; i++)
        element_set_bits(data, i, dtype, pool[random_below(&random, DISTINCT)]);
    return (drawn_tensor){data, dtype,
                          .rows = rope_view_of(data, dtype, shape, ROPE_BSHD, (rope_strides){0})};
}

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    const int keys = (int)strtol(argv[1], NULL, 10), width = (int)strtol(argv[2], NULL, 10);
    const int tokens = (int)strtol(argv[3], NULL, 10);
    const rope_shape queries = {tokens, GROUP, 1, width}, cache = {keys, 1, 1, width};
    attention_call call = {.spec = {width, width, GROUP, 1, .k_dtype = ROPE_F16}, .batch = 1};
    call.q = normal_tensor(ROPE_F32, queries), call.out = normal_tensor(ROPE_F32, queries);
    call.k = normal_tensor(ROPE_F16, cache), call.v = normal_tensor(ROPE_F16, cache);
    call.args = (rope_attention_args){tokens,        keys,        call.q.data,
                                      call.out.data, call.k.data, .v = call.v.data};

    const attention_calls *calls = attention_calls_of((subject){.header = &probed_header});
    rope_attention_plan plan;
    calls->init(&plan, &call.spec);
    call.args.scratch_bytes = calls->scratch(&plan, &call.args, 1);
    call.args.scratch = memory_zeroed(call.args.scratch_bytes, 1);
    gate_report report = {0};
    const trial one = {.report = &report};
    gate_expect_ok(&one, calls->attend(&plan, &call.args));

    const query rows[] = {{0, 0, 0}, {0, tokens - 1, GROUP - 1}};
    expected_row *expected = attention_reference(&call, rows, COUNT_OF(rows));
    double error = 0;
    for (int i = 0; i < COUNT_OF(rows); i++) {
        const char *out = tensor_row(&call.out, 0, rows[i].token, rows[i].head);
        compare_row(&one, &expected[i], out, ROPE_F32, "row %d", i);
        for (int j = 0; j < width; j++)
            error = fmax(error, (double)fabsl(element_at(out, j, ROPE_F32) - expected[i].value[j]) /
                                    expected[i].size[j]);
    }
    printf("%g\n", error);
    fputs(report.detail, stderr);
    free(expected), free(call.args.scratch);
    free(call.q.data), free(call.out.data), free(call.k.data), free(call.v.data);
    return report.verdict > GATE_PASSED;
}
