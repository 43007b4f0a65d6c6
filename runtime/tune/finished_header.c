#include "tune/finished_header.h"

#include "base/progress.h"
#include "base/text.h"
#include "candidates/generator.h"
#include "tune/candidate_set.h"

#include <ctype.h>
#include <dlfcn.h>
#include <string.h>

enum { USUAL_TRIALS = 12, GATE_SECONDS = 120, MAX_PROCESSES = 8, MAX_HEADER_BYTES = 16 << 20 };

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
    gate->kernels = shares->kernels;
    gate->unsupported = shares->unsupported;
    shared_free(shares, count, sizeof *shares);
    progress_clear();
    return passed;
}

/* The identifier's characters that precede the first `suffix`, as a new string; or NULL. */
static char *stem_before(const char *text, const char *suffix) {
    const char *end = strstr(text, suffix), *start = end;
    while (start && start > text && (isalnum((unsigned char)start[-1]) || start[-1] == '_'))
        start--;
    return start < end ? strndup(start, (size_t)(end - start)) : NULL;
}

static void *compile(const build_context *builder, const compiler *cc, const char *path,
                     const char *prefix, failure *why) {
    static int loads; /* a path that is loaded already would not be read again */
    AUTO_FREE char *probe = text_format("%s/probe.c", builder->folder.path);
    AUTO_FREE char *module = text_format("%s/header-%d.so", builder->folder.path, loads++);
    json *request = json_new_map();
    json_set(request, "prefix", json_new_text(prefix));
    if (!generator_write(builder, "probe", request, probe, why))
        return NULL;
    return compiler_load(cc, probe, module, (const char *[]){"-include", path, NULL}, why);
}

const header_api *header_load(const build_context *builder, const compiler *cc, const char *path,
                              failure *why) {
    AUTO_FREE char *text = file_read(path, MAX_HEADER_BYTES, NULL, why);
    if (!text)
        return NULL;
    AUTO_FREE char *prefix = stem_before(text, "_spec spec = ");
    const char *abi = strstr(text, "_ABI ");
    void *module = NULL;
    if (!prefix || !abi || !strstr(text, "_TUNED_TEMPLATES"))
        fail(why, FAILED_INPUT, "%s: not a header that ropetune wrote", path);
    else if (strtol(abi + strlen("_ABI "), NULL, 10) != ROPE_ABI)
        fail(why, FAILED_INPUT,
             "%s: written by another version of ropetune; `ropetune header` writes it again from "
             "its result",
             path);
    else
        module = compile(builder, cc, path, prefix, why);
    return module ? dlsym(module, "probed_header") : NULL;
}
