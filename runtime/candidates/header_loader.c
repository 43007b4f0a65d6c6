#include "candidates/header_loader.h"

#include "base/files.h"
#include "base/text.h"
#include "candidates/generator.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_HEADER_BYTES = 16 << 20 };

/* The identifier's characters that precede the first `suffix`, as a new string; or NULL. */
static char *stem_before(const char *text, const char *suffix) {
    const char *end = strstr(text, suffix), *start = end;
    while (start && start > text && (isalnum((unsigned char)start[-1]) || start[-1] == '_'))
        start--;
    return start < end ? strndup(start, (size_t)(end - start)) : NULL;
}

static const header_api *compile(const build_context *builder, const compiler *cc, const char *path,
                                 const char *prefix, failure *why) {
    static int loads; /* a path that is loaded already would not be read again */
    char *probe = text_format("%s/probe.c", builder->folder.path);
    char *module = text_format("%s/header-%d.so", builder->folder.path, loads++);
    json *request = json_new_map();
    json_set(request, "prefix", json_new_text(prefix));
    void *loaded =
        generator_write(builder, "probe", request, probe, why)
            ? compiler_load(cc, probe, module, (const char *[]){"-include", path, NULL}, why)
            : NULL;
    free(probe), free(module);
    return loaded ? dlsym(loaded, "probed_header") : NULL;
}

const header_api *header_load(const build_context *builder, const compiler *cc, const char *path,
                              failure *why) {
    char *text = file_read(path, MAX_HEADER_BYTES, NULL, why);
    if (!text)
        return NULL;
    char *prefix = stem_before(text, "_spec spec = ");
    const char *abi = strstr(text, "_ABI ");
    const header_api *api = NULL;
    if (!prefix || !abi || !strstr(text, "_TUNED_TEMPLATES"))
        fail(why, FAILED_INPUT, "%s: not a header that ropetune wrote", path);
    else if (strtol(abi + strlen("_ABI "), NULL, 10) != ROPE_ABI)
        fail(why, FAILED_INPUT,
             "%s: written by another version of ropetune; `ropetune header` writes it again from "
             "its result",
             path);
    else
        api = compile(builder, cc, path, prefix, why);
    free(prefix), free(text);
    return api;
}
