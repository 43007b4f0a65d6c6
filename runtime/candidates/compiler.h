/* A C compiler, and the loadable modules that it makes. */
#pragma once

#include "base/child.h"

#define COMPILER_FLAGS "-O2"

typedef struct {
    char command[1024];
    char version[160];   /* the first line of --version, with no folder in it */
    const char *family;  /* "clang", or "gcc" for all others */
    char identity[4096]; /* all of --version, for the cache's key */
} compiler;

/* Asks `command` for its version, and tries it on an empty file, so that a hang shows early. */
bool compiler_identify(compiler *found, const char *command, failure *why);

/* A child that compiles one file, with a NULL-terminated list of flags beyond COMPILER_FLAGS. */
child compiler_task(const compiler *cc, const char *source, const char *module,
                    const char *const *flags);

/* Runs such a child now, and loads the module. It stays loaded. */
void *compiler_load(const compiler *cc, const char *source, const char *module,
                    const char *const *flags, failure *why);
