#include "candidates/build_context.h"

#include "base/memory.h"
#include "base/text.h"
#include "common/hash.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

bool build_context_open(build_context *builder, const char *cache, int jobs, failure *why) {
    const char *xdg = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    *builder = (build_context){.jobs = jobs};
    if (cache)
        builder->cache = text_format("%s", cache);
    else if (xdg && *xdg == '/')
        builder->cache = text_format("%s/ropetune", xdg);
    else if (home && *home)
        builder->cache = text_format("%s/.cache/ropetune", home);
    else
        return fail(why, FAILED_RUN, "HOME is not set; name a folder for the cache with --cache");
    if (!scratch_open(&builder->folder, builder->cache, why))
        return fail(why, FAILED_RUN, "%s; choose another cache with --cache", why->text);
    setenv("TMPDIR", builder->folder.path, 1); /* so that a killed compiler leaves nothing behind */
    return true;
}

void build_context_close(build_context *builder) {
    scratch_close(&builder->folder);
    free(builder->cache);
}

enum { MAX_MODULE_BYTES = 32 << 20 };

static char *entry_path(const build_context *builder, uint64_t key) {
    return text_format("%s/%016" PRIx64 ".so", builder->cache, key);
}

/* The checksum follows the module's own bytes, where the loader ignores it. */
void *cache_load(const build_context *builder, uint64_t key) {
    AUTO_FREE char *path = entry_path(builder, key);
    size_t length = 0;
    AUTO_FREE char *bytes = file_read(path, MAX_MODULE_BYTES, &length, &(failure){0});
    if (!bytes || length <= sizeof key)
        return NULL;
    const uint64_t sum = rope_hash(key, bytes, length - sizeof key);
    const bool intact = memcmp(&sum, bytes + length - sizeof sum, sizeof sum) == 0;
    return intact ? dlopen(path, RTLD_NOW) : NULL;
}

static bool seal(uint64_t key, const char *module, failure *why) {
    size_t length = 0;
    AUTO_FREE char *bytes = file_read(module, MAX_MODULE_BYTES, &length, why);
    if (!bytes)
        return fail(why, FAILED_RUN, "it reported success but wrote nothing usable");
    const uint64_t sum = rope_hash(key, bytes, length);
    FILE *file = fopen(module, "abe");
    if (file)
        fwrite(&sum, sizeof sum, 1, file);
    return file_finish(file, module, why);
}

void *cache_adopt(const build_context *builder, uint64_t key, const char *module, failure *why) {
    if (!seal(key, module, why))
        return NULL;
    void *loaded = dlopen(module, RTLD_NOW);
    AUTO_FREE char *path = entry_path(builder, key);
    if (loaded)
        rename(module, path); /* if this fails, the next run compiles it again */
    else
        fail(why, FAILED_RUN, "cannot load a compiled module: %s", dlerror());
    return loaded;
}
