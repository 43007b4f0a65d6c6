#include "candidates/workshop.h"

#include "base/text.h"

#include <stdlib.h>

bool workshop_open(workshop *shop, const char *cache, int jobs, failure *why) {
    const char *xdg = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    *shop = (workshop){.jobs = jobs};
    if (cache)
        shop->cache = text_format("%s", cache);
    else if (xdg && *xdg == '/')
        shop->cache = text_format("%s/ropetune", xdg);
    else if (home && *home)
        shop->cache = text_format("%s/.cache/ropetune", home);
    else
        return fail(why, FAILED_RUN, "HOME is not set; name a folder for the cache with --cache");
    if (!scratch_open(&shop->folder, shop->cache, why))
        return fail(why, FAILED_RUN, "%s; choose another cache with --cache", why->text);
    setenv("TMPDIR", shop->folder.path, 1); /* so that a killed compiler leaves nothing behind */
    return true;
}

void workshop_close(workshop *shop) {
    scratch_close(&shop->folder);
    free(shop->cache);
    shop->cache = NULL;
}
