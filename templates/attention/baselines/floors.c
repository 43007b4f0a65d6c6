/* One read of the cache, and multiply-adds at the core's peak, in the widest vectors of the
 * compiler's target. It must be built with -ffp-contract=fast. */
#include "floors.h"

/* CHAINS keeps every multiply-add unit busy, and fits the registers. */
#if defined(__AVX512F__)
enum { VECTOR_BYTES = 64, CHAINS = 24 };
#elif defined(__AVX__)
enum { VECTOR_BYTES = 32, CHAINS = 12 };
#elif defined(__aarch64__)
enum { VECTOR_BYTES = 16, CHAINS = 24 };
#else
enum { VECTOR_BYTES = 16, CHAINS = 12 };
#endif
enum { LINE_BYTES = 64, STREAMS = 4 };

typedef uint32_t words __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
typedef float floats __attribute__((vector_size(VECTOR_BYTES)));

/* RAM serves several streams of addresses faster than one. The last few bytes are left out. */
static words read_streams(const char *bytes, int64_t count) {
    const int64_t each = count / STREAMS / LINE_BYTES * LINE_BYTES;
    words seen = {0};
    for (const char *line = bytes; line < bytes + each; line += LINE_BYTES)
        for (int stream = 0; stream < STREAMS; stream++)
            for (int i = 0; i < LINE_BYTES / VECTOR_BYTES; i++)
                seen |= ((const words *)(line + stream * each))[i];
    return seen;
}

static void read_cache(const char *k, int64_t k_bytes, const char *v, int64_t v_bytes) {
    volatile words kept = read_streams(k, k_bytes) | read_streams(v, v_bytes);
    (void)kept;
}

/* The operands are volatile so that the compiler can neither merge the chains nor drop them. */
static void multiply_add(int64_t count) {
    volatile floats unknown = (floats){0} + 0.5F;
    const floats factor = unknown, term = unknown;
    floats chains[CHAINS];
#pragma GCC unroll 24
    for (int i = 0; i < CHAINS; i++)
        chains[i] = unknown;
    for (int64_t left = count / (CHAINS * VECTOR_BYTES / 4); left > 0; left--) {
#pragma GCC unroll 24
        for (int i = 0; i < CHAINS; i++)
            chains[i] = chains[i] * factor + term;
    }
#pragma GCC unroll 24
    for (int i = 0; i < CHAINS; i++)
        unknown = chains[i];
}

const native_floors floors = {read_cache, multiply_add};
