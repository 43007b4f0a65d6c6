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

/* The folder that holds gen/ and templates/, in a checkout or wherever the program was moved. */
const char *installation_data(void);

/* Programs to run: those that set-up chose while they are there, and then the usual names. */
const char *installation_python(void);
const char *installation_compiler(void);
