#include "candidates/header.h"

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

static const header_api *compile(const workshop *shop, const compiler *cc, const char *path,
                                 const char *prefix, failure *why) {
    static int loads; /* a path that is loaded already would not be read again */
    char *probe = generator_template_path("probe/probe.c");
    char *module = text_format("%s/header-%d.so", shop->folder.path, loads++);
    char *names = text_format("-DPROBED(name)=%s_##name", prefix);
    char *macros = text_format("-DPROBED_MACRO(name)=%s_##name", prefix);
    for (char *letter = strchr(macros, '='); *letter != '#'; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    void *loaded = compiler_load(cc, probe, module,
                                 (const char *[]){"-include", path, names, macros, NULL}, why);
    free(probe), free(module), free(names), free(macros);
    return loaded ? dlsym(loaded, "probed_header") : NULL;
}

const header_api *header_load(const workshop *shop, const compiler *cc, const char *path,
                              failure *why) {
    static const size_t layout[] = PROBED_LAYOUT;
    char *text = file_read(path, MAX_HEADER_BYTES, NULL, why);
    if (!text)
        return NULL;
    char *prefix = stem_before(text, "_spec spec = ");
    const bool ours = prefix && strstr(text, "_TUNED_TEMPLATES");
    const header_api *api = ours ? compile(shop, cc, path, prefix, why) : NULL;
    free(prefix);
    free(text);
    if (!ours)
        fail(why, FAILED_INPUT, "%s: not a header that ropetune wrote", path);
    if (api && memcmp(api->layout, layout, sizeof layout) != 0) {
        fail(why, FAILED_INPUT, "%s: written by another version of ropetune; tune again", path);
        return NULL;
    }
    return api;
}
