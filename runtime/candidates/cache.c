#include "candidates/cache.h"

#include "base/files.h"
#include "base/text.h"
#include "common/hash.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_MODULE_BYTES = 32 << 20 };

static char *entry_path(const build_context *builder, uint64_t key) {
    return text_format("%s/%016" PRIx64 ".so", builder->cache, key);
}

/* The checksum follows the module's own bytes, where the loader ignores it. */
void *cache_load(const build_context *builder, uint64_t key) {
    char *path = entry_path(builder, key);
    failure ignored;
    size_t length = 0;
    char *bytes = file_read(path, MAX_MODULE_BYTES, &length, &ignored);
    void *loaded = NULL;
    if (bytes && length > sizeof key) {
        const uint64_t sum = rope_hash(key, bytes, length - sizeof key);
        if (memcmp(&sum, bytes + length - sizeof sum, sizeof sum) == 0)
            loaded = dlopen(path, RTLD_NOW);
    }
    free(bytes);
    free(path);
    return loaded;
}

static bool seal(uint64_t key, const char *module, failure *why) {
    size_t length = 0;
    char *bytes = file_read(module, MAX_MODULE_BYTES, &length, why);
    if (!bytes)
        return fail(why, FAILED_RUN, "it reported success but wrote nothing usable");
    const uint64_t sum = rope_hash(key, bytes, length);
    free(bytes);
    FILE *file = fopen(module, "abe");
    const bool written = file && fwrite(&sum, sizeof sum, 1, file) == 1;
    return (file && fclose(file) == 0 && written) ||
           fail(why, FAILED_RUN, "%s: cannot write it: %s", module, strerror(errno));
}

void *cache_adopt(const build_context *builder, uint64_t key, const char *module, failure *why) {
    if (!seal(key, module, why))
        return NULL;
    void *loaded = dlopen(module, RTLD_NOW);
    char *path = entry_path(builder, key);
    if (loaded)
        rename(module, path); /* if this fails, the next run compiles it again */
    else
        fail(why, FAILED_RUN, "cannot load a compiled module: %s", dlerror());
    free(path);
    return loaded;
}
