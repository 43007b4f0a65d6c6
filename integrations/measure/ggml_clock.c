/* Preloaded ahead of the adapter: sends each rope node to ggml's own code, the adapter or a floor,
 * and adds up the time that each thread spends there. */
#include <dlfcn.h>
#include <stdint.h>
#include <time.h>

#include "../ggml/private.h"
#include "ggml.h"

#define MAX_THREADS 512 /* ggml's limit */

static ggml_forward *chosen;
static struct {
    _Alignas(128) int64_t nanoseconds;
} spent[MAX_THREADS];

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

/* The floor: reads and writes a thread's share of a dense node, with next to no arithmetic. */
static void negate(const struct ggml_compute_params *params, struct ggml_tensor *node) {
    if (node->type != GGML_TYPE_F32)
        return;
    const int64_t count = node->ne[0] * node->ne[1] * node->ne[2] * node->ne[3];
    const int64_t end = count * (params->ith + 1) / params->nth;
    const float *src = node->src[0]->data;
    float *dst = node->data;
    for (int64_t i = count * params->ith / params->nth; i < end; i++)
        dst[i] = -src[i];
}

/* From here on, nodes go to this library's ggml_compute_forward_rope or, for NULL, to the floor. */
void ggml_clock_choose(void *library) {
    chosen = negate;
    if (library)
        *(void **)&chosen = dlsym(library, "ggml_compute_forward_rope");
}

/* The busiest thread's nanoseconds since the last call. */
int64_t ggml_clock_read(void) {
    int64_t most = 0;
    for (int i = 0; i < MAX_THREADS; i++) {
        most = spent[i].nanoseconds > most ? spent[i].nanoseconds : most;
        spent[i].nanoseconds = 0;
    }
    return most;
}

void ggml_compute_forward_rope(const struct ggml_compute_params *params, struct ggml_tensor *node) {
    ggml_forward *const forward = chosen;
    now(); /* the clock's own code and data are cold too, which is no part of the rotation */
    const int64_t start = now();
    forward(params, node);
    const int64_t end = now();
    spent[params->ith].nanoseconds += end - start;
}
