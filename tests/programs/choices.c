/* Runs a header's self-test, and names the kernel that it picks for f32 heads of each width.
 * usage: choices WIDTH... */
#include "probe/probe.h"

#include <stdio.h>
#include <stdlib.h>

extern const header_api probed_header;

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        const rope_spec spec = {.head_dim = (int)strtol(argv[i], NULL, 10)};
        rope_plan plan;
        if (probed_header.init(&plan, &spec, NULL) != ROPE_OK)
            return 1;
        puts(plan.kernels[ROPE_OP_ROTATE][0]->name);
    }
    return probed_header.self_test();
}
