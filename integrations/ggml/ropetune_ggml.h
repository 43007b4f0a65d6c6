/* Computes ggml's rope nodes with a tuned header. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct ggml_tensor;

/* Does share `ith` of `nth` of a GGML_OP_ROPE or (`backward`) GGML_OP_ROPE_BACK node. `version` is
 * what ggml_version() returns. False, for every share alike, means that the version or the node is
 * not recognised: nothing was written, and ggml must compute it. */
bool ropetune_ggml_rope(const char *version, const struct ggml_tensor *node, bool backward, int ith,
                        int nth);

typedef struct ropetune_ggml_counts {
    uint64_t taken, declined; /* nodes */
    uint64_t plans;           /* made by all threads together */
} ropetune_ggml_counts;

/* Since the process started. */
ropetune_ggml_counts ropetune_ggml_count(void);

#ifdef __cplusplus
}
#endif
