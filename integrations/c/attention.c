/* One attention step with a KV cache, repeated for a few tokens. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "rope_tuned.h"

enum { Q_HEADS = 4, KV_HEADS = 2, HEAD_DIM = 64, CONTEXT = 8 };

static float k_cache[CONTEXT][KV_HEADS][HEAD_DIM], v_cache[CONTEXT][KV_HEADS][HEAD_DIM];

static rope_status step(const rope_plan *plan, int32_t position, float *q, const float *k,
                        const float *v, float out[Q_HEADS][HEAD_DIM]) {
    /* One call rotates and scales Q in place, and rotates K into its slot of the cache. */
    const rope_args args = {
        .tokens = 1,
        .positions = &position,
        .q = {.src = q, .dst = q, .heads = Q_HEADS, .scale = 1 / sqrtf(HEAD_DIM)},
        .k = {.src = k,
              .dst = k_cache,
              .heads = KV_HEADS,
              .slots = &position,
              .slot_count = CONTEXT}};
    const rope_status status = rope_apply(plan, &args);
    memcpy(v_cache[position], v, sizeof v_cache[0]);

    for (int head = 0; head < Q_HEADS; head++) {
        const int kv_head = head / (Q_HEADS / KV_HEADS);
        float scores[CONTEXT] = {0}, highest = -INFINITY, sum = 0;
        for (int t = 0; t <= position; t++) {
            for (int i = 0; i < HEAD_DIM; i++)
                scores[t] += q[head * HEAD_DIM + i] * k_cache[t][kv_head][i];
            highest = fmaxf(highest, scores[t]);
        }
        for (int t = 0; t <= position; t++)
            sum += scores[t] = expf(scores[t] - highest);
        memset(out[head], 0, sizeof out[head]);
        for (int t = 0; t <= position; t++)
            for (int i = 0; i < HEAD_DIM; i++)
                out[head][i] += scores[t] / sum * v_cache[t][kv_head][i];
    }
    return status;
}

int main(void) {
    /* Or rope_model_spec(0). The layout must be that of your weights. */
    const rope_spec spec = {.layout = ROPE_HALF, .head_dim = HEAD_DIM, .base = 10000};
    rope_plan plan;
    rope_status status = rope_init(&plan, &spec, NULL);

    for (int32_t position = 0; position < CONTEXT && status == ROPE_OK; position++) {
        float qkv[Q_HEADS + 2 * KV_HEADS][HEAD_DIM], out[Q_HEADS][HEAD_DIM];
        for (int row = 0; row < Q_HEADS + 2 * KV_HEADS; row++) /* in place of a projection */
            for (int i = 0; i < HEAD_DIM; i++)
                qkv[row][i] = sinf((float)(position + 3 * row + i * i));
        status = step(&plan, position, qkv[0], qkv[Q_HEADS], qkv[Q_HEADS + KV_HEADS], out);
        printf("token %d: % f % f % f % f\n", position, out[0][0], out[1][0], out[2][0], out[3][0]);
    }
    if (status != ROPE_OK)
        fprintf(stderr, "%s\n", rope_status_text(status));
    return status != ROPE_OK;
}
