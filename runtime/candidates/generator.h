/* Runs gen/, and finds the files that ship beside it. */
#pragma once

#include "base/json.h"
#include "candidates/build_context.h"

/* `python -m gen COMMAND`, which writes `output`. Takes over the request. */
bool generator_write(const build_context *builder, const char *command, json *request,
                     const char *output, failure *why);

/* For the commands that write C files into the build's folder: their manifest. */
json *generator_manifest(const build_context *builder, const char *command, json *request,
                         failure *why);

/* A new string: the path of a file under templates/. */
char *generator_template_path(const char *name);
