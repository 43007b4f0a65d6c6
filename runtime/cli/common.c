#include "cli/common.h"

#include "candidates/installation.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

const char *common_compiler(const options *parsed) {
    const char *given = option_text(parsed, "cc"), *inherited = getenv("CC");
    if (given)
        return given;
    return inherited && *inherited && !strchr(inherited, ' ') ? inherited : installation_compiler();
}

bool common_compilers(char *list, settings *asked, failure *why) {
    while (list) {
        const char *name = strsep(&list, ",");
        if (!*name || asked->compiler_count == MAX_COMPILERS)
            return fail(why, FAILED_INPUT, "--cc: give 1 to %d compilers, with commas between",
                        MAX_COMPILERS);
        asked->compilers[asked->compiler_count++] = name;
    }
    return true;
}

bool common_seed(const options *parsed, uint64_t *seed, failure *why) {
    uint32_t fresh = 0;
    int64_t value = getrandom(&fresh, sizeof fresh, GRND_NONBLOCK) > 0 ? fresh : 1;
    const bool read = option_int(parsed, "seed", 0, UINT32_MAX, &value, why);
    *seed = (uint64_t)value;
    return read;
}

bool common_prefix(const options *parsed, const char **prefix, failure *why) {
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
    const char *given = option_text(parsed, "prefix");
    *prefix = given ? given : "rope";
    const size_t length = strlen(*prefix);
    if (!strspn(*prefix, LETTERS) || strspn(*prefix, LETTERS "0123456789_") < length ||
        length > 32 || (*prefix)[length - 1] == '_')
        return fail(why, FAILED_INPUT,
                    "--prefix %.40s: give a C identifier of up to 32 characters, "
                    "with no underscore at either end",
                    *prefix);
    return true;
}
