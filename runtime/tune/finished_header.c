#include "tune/finished_header.h"

#include "base/progress.h"
#include "candidates/generator.h"
#include "tune/gating.h"

enum { USUAL_TRIALS = 12, GATE_SECONDS = 120, MAX_PROCESSES = 8 };

bool header_render(const build_context *builder, json *result, const char *prefix, const char *path,
                   failure *why) {
    json *request = json_new_map();
    json_set(request, "result", json_share(result));
    json_set(request, "prefix", json_new_text(prefix));
    return generator_write(builder, "header", request, path, why);
}

static void run_share(void *context) {
    header_gate *share = context;
    gating_watch_guards(&share->total);
    header_gate_run(share);
}

bool header_verify(header_gate *gate, const build_context *builder, const compiler *cc,
                   const char *path, failure *why) {
    progress_phase(2, "compiling and verifying the header");
    gate->header = header_load(builder, cc, path, why);
    if (!gate->header)
        return false;
    progress_step();
    const int count = rope_min(builder->jobs, MAX_PROCESSES);
    header_gate *shares = shared_zeroed(count, sizeof *shares);
    child children[MAX_PROCESSES];
    for (int i = 0; i < count; i++) {
        shares[i] = (header_gate){gate->header, gate->seed,
                                  gate->trials ? gate->trials : USUAL_TRIALS, i, .nth = count};
        children[i] =
            (child){.function = run_share, .context = &shares[i], .seconds = GATE_SECONDS};
    }
    bool passed = children_run(children, count, (child_limits){.parallel = count}, why);
    for (int i = 0; passed && i < count; i++) {
        const gate_report *found = &shares[i].total;
        if (children[i].end != CHILD_SUCCEEDED || !found->compared)
            passed = fail(why, FAILED_RUN, "the header fails the gate: %s: %s", shares[i].current,
                          *found->detail ? found->detail : children[i].cause);
        else if (found->verdict != GATE_PASSED)
            passed = fail(why, FAILED_RUN, "the header fails the gate: %s", found->detail);
        gate->total.compared += found->compared;
    }
    gate->kernels = shares->kernels, gate->unsupported = shares->unsupported;
    shared_free(shares, count, sizeof *shares);
    progress_clear();
    return passed;
}
