/* Prints rope_model_attention for layers -1 to 8, one line each. */
#include "rope_tuned.h"

#include <stdio.h>

int main(void) {
    for (int layer = -1; layer <= 8; layer++) {
        const rope_attention_spec spec = rope_model_attention(layer);
        printf("%d %d %d %d %g %d %g\n", spec.q_heads, spec.kv_heads, spec.head_dim, spec.value_dim,
               spec.scale, (int)spec.window, spec.softcap);
    }
    return 0;
}
