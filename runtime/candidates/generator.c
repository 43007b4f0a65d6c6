#include "candidates/generator.h"

#include "base/child.h"
#include "base/text.h"

enum { GENERATOR_SECONDS = 120, MAX_MANIFEST_BYTES = 64 << 20 };

/* Replaces the current folder on the module path, so that no file of the user's is imported. */
static const char launcher[] = "import sys; sys.path[0] = sys.argv.pop(1); "
                               "from gen.__main__ import main; main(*sys.argv[1:])";

bool generator_write(const build_context *builder, const char *command, json *request,
                     const char *output, failure *why) {
    AUTO_FREE char *path = text_format("%s/request.json", builder->folder.path);
    child python = {.argv = {installation_python(), "-E", "-c", launcher, installation_data(),
                             command, path, output},
                    .seconds = GENERATOR_SECONDS};
    AUTO_FREE char *what = text_format("%s: cannot generate it", output);
    const bool done = file_write(path, json_compact(request), why) && child_run(&python, what, why);
    json_free(request);
    return done;
}

json *generator_manifest(const build_context *builder, const char *command, json *request,
                         failure *why) {
    AUTO_FREE char *path = text_format("%s/manifest.json", builder->folder.path);
    if (!generator_write(builder, command, request, path, why))
        return NULL;
    return json_load(path, MAX_MANIFEST_BYTES, why);
}
