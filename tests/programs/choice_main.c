/* Prints the kernels that a header picks on this CPU for 1 and 100 tokens, whether it wants a
 * table, and whether they rotate as the portable kernel does. */
#include "rope_tuned.h"

#include <stdio.h>
#include <stdlib.h>

enum { TOKENS = 100, WIDTH = 64 };

int main(void) {
    static float data[2][TOKENS * WIDTH];
    static rope_plan plans[2];
    rope_spec spec = rope_model_spec(0);
    spec.dtype = ROPE_F32;
    spec.max_position = TOKENS;
    const size_t bytes = rope_table_bytes(&spec);
    void *table = malloc(bytes + 1);
    int failed = 0;
    for (int portable = 0; portable < 2; portable++) {
        spec.portable = portable;
        failed |= rope_init(&plans[portable], &spec, table) != ROPE_OK;
        for (int i = 0; i < TOKENS * WIDTH; i++)
            data[portable][i] = (float)(i % 17 + 1);
        for (int tokens = 1; tokens <= TOKENS && !failed; tokens += TOKENS - 1) {
            const rope_args args = {
                .tokens = tokens, .q = {.src = data[portable], .dst = data[portable], .heads = 1}};
            failed |= rope_apply(&plans[portable], &args) != ROPE_OK;
            if (!portable)
                puts(rope_kernel_name(&plans[0], &args));
        }
    }
    puts(bytes ? "table" : "no-table");
    for (int i = 0; i < TOKENS * WIDTH; i++)
        failed |= data[0][i] != data[1][i];
    free(table);
    return failed;
}
