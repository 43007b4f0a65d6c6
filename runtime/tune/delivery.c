#include "tune/delivery.h"

#include "base/progress.h"
#include "candidates/generator.h"
#include "tune/gating.h"

enum { AUDIT_TRIALS = 12 };

bool delivery_render(const workshop *shop, json *result, const char *prefix, const char *path,
                     failure *why) {
    json *request = json_new_map();
    json_set(request, "result", json_share(result));
    json_set(request, "prefix", json_new_text(prefix));
    return generator_write(shop, "header", request, path, why);
}

const header_api *delivery_verify(const workshop *shop, const compiler *cc, const char *path,
                                  uint64_t seed, audit_report *report, failure *why) {
    progress_phase(2, "compiling and verifying the header");
    const header_api *header = header_load(shop, cc, path, why);
    progress_step();
    const bool passed =
        header && gating_check_header(header, seed, AUDIT_TRIALS, shop->jobs, report, why);
    return passed ? header : NULL;
}
