/* Threads share one plan and its table, and their parts must add up to one thread's result.
 * usage: shared_plan [overlap]      with `overlap`, all do the same part, which is a race */
#include "front/apply.h"
#include "probe.h"
#include "rotation/probe.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const header_api probed_header;

enum { THREADS = 5, TOKENS = 7, HEADS = 3, WIDTH = 108, COUNT = TOKENS * HEADS * WIDTH };

typedef struct {
    const rope_plan *plan;
    const rope_args *args;
    int ith, nth;
    rope_status status;
} part;

static const rotation_calls *calls(void) {
    return probed_header.operations[OPERATION_rotation].calls;
}

static void *run_part(void *given) {
    part *own = given;
    const rope_spec spec = {.head_dim = WIDTH};
    rope_plan another; /* rope_init may run on many threads too */
    own->status = calls()->init(&another, &spec, NULL);
    if (own->status == ROPE_OK)
        own->status = calls()->apply_part(own->plan, own->args, own->ith, own->nth);
    return NULL;
}

/* Rotates Q in place, and sends K through a prologue. Both have room for f32. */
static int rotate(const rope_plan *plan, uint16_t data[2][2 * COUNT], int threads, int overlap) {
    float weight[WIDTH];
    for (int i = 0; i < WIDTH; i++)
        weight[i] = (float)i / WIDTH;
    for (int i = 0; i < 2 * COUNT; i++)
        data[0][i] = data[1][i] = (uint16_t)(0x3c00 + i % 1000);
    const rope_args args = {.tokens = TOKENS,
                            .start = 5,
                            .q = {data[0], data[0], HEADS},
                            .k = {data[1], data[1], HEADS, .norm_weight = weight}};
    pthread_t ids[THREADS];
    part parts[THREADS];
    for (int i = 0; i < threads; i++) {
        parts[i] = (part){plan, &args, overlap ? 0 : i, threads, ROPE_BAD_ARGS};
        if (pthread_create(&ids[i], NULL, run_part, &parts[i]))
            abort();
    }
    int passed = 1;
    for (int i = 0; i < threads; i++)
        passed &= !pthread_join(ids[i], NULL) && parts[i].status == ROPE_OK;
    return passed;
}

int main(int argc, char **argv) {
    const int overlap = argc > 1 && strcmp(argv[1], "overlap") == 0;
    int same = 0;
    for (int i = 0; i < 6; i++) {
        const rope_spec spec = {(rope_dtype)(ROPE_F32 + i / 2), (rope_layout)(i % 2), WIDTH,
                                .max_position = 8};
        static _Alignas(float) uint16_t alone[2][2 * COUNT], together[2][2 * COUNT];
        void *table = malloc(calls()->table_bytes(&spec) + 1);
        rope_plan plan;
        same += calls()->init(&plan, &spec, table) == ROPE_OK && rotate(&plan, alone, 1, 0) &&
                rotate(&plan, together, THREADS, overlap) && !memcmp(alone, together, sizeof alone);
        free(table);
    }
    printf("%d same\n", same);
}
