#include "candidates/build_context.h"

#include "base/text.h"

#include <stdlib.h>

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
    builder->cache = NULL;
}
