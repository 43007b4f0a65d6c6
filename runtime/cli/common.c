/* The options that several commands share: compilers, seed, prefix and files to write. */
#include "base/text.h"
#include "candidates/generator.h"
#include "cli/commands.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>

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

bool output_open(output *file, const char *option, const char *path, failure *why) {
    *file = (output){0};
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    if (!*path || path[strlen(path) - 1] == '/' || (exists && !S_ISREG(status.st_mode)))
        return fail(why, FAILED_INPUT, "--%s %s: give the name of a file to write", option, path);
    /* A glob after the option, with the name of the output forgotten, makes a result the output. */
    AUTO_JSON json *contents = exists ? json_load(path, MAX_RESULT_BYTES, &(failure){0}) : NULL;
    if (contents)
        return fail(why, FAILED_INPUT,
                    "--%s %s: that would overwrite a JSON file; give the name of a file to write",
                    option, path);
    char *resolved = realpath(path, NULL); /* a link stays a link */
    file->path = resolved ? resolved : text_format("%s", path);
    AUTO_FREE char *parent = text_format("%s", file->path);
    if (!scratch_open(&file->folder, dirname(parent), why))
        return false;
    file->draft = text_format("%s/draft", file->folder.path);
    return true;
}

void output_close(output *file) {
    scratch_close(&file->folder);
    free(file->path);
    free(file->draft);
}
