/* The least that looks like a ggml of version VERSION to the preloaded adapter. */
#include "../../integrations/ggml/private.h"
#include "ggml.h"

#ifndef VERSION
#define VERSION "1.0.0"
#endif

const char *ggml_version(void) { return VERSION; }

void ggml_compute_forward_rope(const struct ggml_compute_params *params, struct ggml_tensor *node) {
    ((float *)node->data)[params->ith] = -1;
}

void ggml_compute_forward_rope_back(const struct ggml_compute_params *params,
                                    struct ggml_tensor *node) {
    ((float *)node->data)[params->ith] = -2;
}

/* Rotates one pair at position 0. */
int copy_through_rope(int value) {
    float pair[2] = {(float)value, 0};
    int32_t zero = 0;
    const int32_t one = 0x3f800000; /* 1.0f, as the base, the frequency scale and the gain */
    struct ggml_tensor position = {.type = GGML_TYPE_I32, .data = &zero};
    struct ggml_tensor node = {.type = GGML_TYPE_F32,
                               .ne = {2, 1, 1, 1},
                               .nb = {4, 8, 8, 8},
                               .op_params = {[1] = 2, [5] = one, [6] = one, [8] = one},
                               .src = {&node, &position},
                               .data = pair};
    ggml_compute_forward_rope(&(struct ggml_compute_params){.nth = 1}, &node);
    return (int)pair[0];
}
