/* Runs a header's self-test, and names the kernel that it picks for f32 heads of each width.
 * usage: choices WIDTH... */
#include "front/apply.h"
#include "probe.h"
#include "rotation/probe.h"

#include <stdio.h>
#include <stdlib.h>

extern const header_api probed_header;

int main(int argc, char **argv) {
    const rotation_calls *calls = probed_header.operations[OPERATION_rotation].calls;
    for (int i = 1; i < argc; i++) {
        const rope_spec spec = {.head_dim = (int)strtol(argv[i], NULL, 10)};
        rope_plan plan;
        if (calls->init(&plan, &spec, NULL) != ROPE_OK)
            return 1;
        puts(plan.of.rotation.choices[ROPE_CALL_ROTATE].kernels[0]->name);
    }
    return probed_header.self_test();
}
