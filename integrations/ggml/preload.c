/* For LD_PRELOAD: stands in for the two rope functions of a ggml that is already built. */
#include <dlfcn.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "private.h"
#include "ropetune_ggml.h"

/* A place that calls us, and the ggml that it is part of. RTLD_NEXT alone would miss one that was
 * opened privately, as backends and Python's modules are, and a process may hold several. */
typedef struct caller {
    const void *address;
    const char *version;
    ggml_forward *stock[2]; /* forward, backward */
    const struct caller *next;
} caller;

static const caller *_Atomic callers;

/* Whether `library`, or one that it needs, is a ggml other than our stand-in. */
static bool find_ggml(void *library, caller *found) {
    const char *(*version)(void);
    *(void **)&version = dlsym(library, "ggml_version");
    *(void **)&found->stock[0] = dlsym(library, "ggml_compute_forward_rope");
    *(void **)&found->stock[1] = dlsym(library, "ggml_compute_forward_rope_back");
    found->version = version ? version() : NULL;
    return found->stock[0] && found->stock[1] && found->stock[1] != ggml_compute_forward_rope_back;
}

static const caller *add_caller(const void *address) {
    Dl_info info;
    caller *found = calloc(1, sizeof *found);
    void *library = dladdr(address, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!found || !((library && find_ggml(library, found)) || find_ggml(RTLD_NEXT, found))) {
        fputs("ropetune: cannot find ggml's own rope functions; run without LD_PRELOAD\n", stderr);
        abort();
    }
    found->address = address;
    found->next = callers;
    while (!atomic_compare_exchange_weak(&callers, &found->next, found))
        continue;
    return found;
}

static void compute(const void *address, const struct ggml_compute_params *params,
                    struct ggml_tensor *node, bool backward) {
    const caller *from = callers;
    while (from && from->address != address)
        from = from->next;
    if (!from)
        from = add_caller(address);
    if (params->use_ref ||
        !ropetune_ggml_rope(from->version, node, backward, params->ith, params->nth))
        from->stock[backward](params, node);
}

void ggml_compute_forward_rope(const struct ggml_compute_params *params, struct ggml_tensor *node) {
    compute(__builtin_return_address(0), params, node, false);
}

void ggml_compute_forward_rope_back(const struct ggml_compute_params *params,
                                    struct ggml_tensor *node) {
    compute(__builtin_return_address(0), params, node, true);
}

__attribute__((destructor)) static void report(void) {
    const char *wanted = getenv("ROPETUNE_GGML_REPORT");
    if (!wanted || !*wanted || *wanted == '0')
        return;
    const caller *last = callers;
    const ropetune_ggml_counts counts = ropetune_ggml_count();
    if (last)
        fprintf(stderr,
                "ropetune: took %" PRIu64 " rope nodes of ggml %s, left it %" PRIu64
                ", and made %" PRIu64 " plans\n",
                counts.taken, last->version ? last->version : "(no version)", counts.declined,
                counts.plans);
    else
        fputs("ropetune: no rope node came here; a static or -Bsymbolic ggml sends none\n", stderr);
}
