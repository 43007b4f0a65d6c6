/* One attention step with a KV cache, repeated for a few tokens. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "rope_tuned.h"

enum { Q_HEADS = 4, KV_HEADS = 2, HEAD_DIM = 64, CONTEXT = 8 };

static float k_cache[CONTEXT][KV_HEADS][HEAD_DIM], v_cache[CONTEXT][KV_HEADS][HEAD_DIM];

/* Stands in for a model's projections. */
static void project(float qkv[][HEAD_DIM], int position) {
    for (int row = 0; row < Q_HEADS + 2 * KV_HEADS; row++)
        for (int i = 0; i < HEAD_DIM; i++)
            qkv[row][i] = sinf((float)(position + 3 * row + i * i));
}

int main(void) {
    /* Or rope_model_spec(0) and rope_model_attention(0). The layout is that of your weights. */
    const rope_spec spec = {.layout = ROPE_HALF, .head_dim = HEAD_DIM, .base = 10000};
    const rope_attention_spec shape = {
        .head_dim = HEAD_DIM, .q_heads = Q_HEADS, .kv_heads = KV_HEADS, .k_dtype = ROPE_F32};
    rope_plan rotation;
    rope_attention_plan plan;
    if (rope_init(&rotation, &spec, NULL) || rope_attention_init(&plan, &shape))
        abort();
    const rope_attention_args largest = {.tokens = 1, .keys = CONTEXT};
    const size_t bytes = rope_attention_scratch(&plan, &largest, 1);
    void *scratch = bytes ? malloc(bytes) : NULL;

    const char *fault = NULL;
    for (int position = 0; position < CONTEXT && !fault; position++) {
        float qkv[Q_HEADS + 2 * KV_HEADS][HEAD_DIM], out[Q_HEADS][HEAD_DIM];
        const float *q = qkv[0], *k = qkv[Q_HEADS], *v = qkv[Q_HEADS + KV_HEADS];
        project(qkv, position);

        /* One call rotates Q and K, stores K and V in the cache, and attends. */
        const rope_attention_args args = {.tokens = 1,
                                          .keys = position + 1,
                                          .q = q,
                                          .out = out,
                                          .k = k_cache,
                                          .v = v_cache,
                                          .step = {.k = k, .v = v, .rotation = &rotation},
                                          .scratch = scratch,
                                          .scratch_bytes = bytes};
        const rope_status status = rope_attend(&plan, &args);

        if (status == ROPE_OK)
            printf("token %d: % f % f % f % f\n", position, out[0][0], out[1][0], out[2][0],
                   out[3][0]);
        else
            fault = rope_attention_args_fault(&plan, &args, 1);
    }
    if (fault)
        fprintf(stderr, "%s\n", fault);
    free(scratch);
    return fault != NULL;
}
