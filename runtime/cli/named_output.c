#include "cli/named_output.h"

#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "tune/settings.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* A glob after the option, with the name of the output forgotten, makes a result the output. */
static bool holds_json(const char *path) {
    failure ignored;
    json *found = json_load(path, MAX_RESULT_BYTES, &ignored);
    const bool holds = found != NULL;
    json_free(found);
    return holds;
}

bool output_open(output *file, const char *option, const char *path, failure *why) {
    *file = (output){0};
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    if (!*path || path[strlen(path) - 1] == '/' || (exists && !S_ISREG(status.st_mode)))
        return fail(why, FAILED_INPUT, "--%s %s: give the name of a file to write", option, path);
    if (exists && holds_json(path))
        return fail(why, FAILED_INPUT,
                    "--%s %s: that would overwrite a JSON file; give the name of a file to write",
                    option, path);
    char *resolved = realpath(path, NULL); /* a link stays a link */
    file->path = resolved ? resolved : text_format("%s", path);
    char *parent = text_format("%s", file->path);
    const bool opened = scratch_open(&file->folder, dirname(parent), why);
    free(parent);
    if (opened)
        file->draft = text_format("%s/draft", file->folder.path);
    return opened;
}

bool output_publish(const output *file, failure *why) {
    return file_publish(file->draft, file->path, why);
}

void output_close(output *file) {
    scratch_close(&file->folder);
    free(file->path);
    free(file->draft);
}
