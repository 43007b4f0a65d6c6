#include "candidates/compiler.h"

#include "base/text.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

enum { ANSWER_SECONDS = 10, COMPILE_SECONDS = 60 };

static bool answers(child *asked, failure *why) {
    asked->seconds = ANSWER_SECONDS;
    return children_run(asked, 1, (child_limits){0}, why) &&
           (asked->end == CHILD_SUCCEEDED ||
            fail(why, FAILED_RUN,
                 "the compiler %s does not work (%s); install GCC or Clang, or name one with --cc",
                 asked->argv[0], asked->cause));
}

bool compiler_identify(compiler *found, const char *command, failure *why) {
    child asked = {.argv = {command, "--version"}};
    child tried = {.argv = {command, "-fsyntax-only", "-xc", "/dev/null"}};
    if (!answers(&asked, why) || !answers(&tried, why))
        return false;
    asked.output[strcspn(asked.output, "\r")] = '\0';
    snprintf(found->command, sizeof found->command, "%s", command);
    snprintf(found->identity, sizeof found->identity, "%s", asked.output);
    found->family = strstr(asked.output, "clang") ? "clang" : "gcc";
    asked.output[strcspn(asked.output, "\n")] = '\0';
    text_flatten(asked.output);
    snprintf(found->version, sizeof found->version, "%.150s", asked.output);
    return true;
}

child compiler_task(const compiler *cc, const char *source, const char *module,
                    const char *const *flags) {
    child task = {.argv = {cc->command, "-std=gnu11", COMPILER_FLAGS, "-fPIC", "-shared"},
                  .seconds = COMPILE_SECONDS};
    int words = 5;
    while (*flags)
        task.argv[words++] = *flags++;
    const char *const files[] = {source, "-o", module, "-lm"};
    memcpy(&task.argv[words], files, sizeof files);
    return task;
}

void *compiler_load(const compiler *cc, const char *source, const char *module,
                    const char *const *flags, failure *why) {
    child task = compiler_task(cc, source, module, flags);
    if (!child_run(&task, cc->command, why))
        return NULL;
    void *loaded = dlopen(module, RTLD_NOW);
    if (!loaded)
        fail(why, FAILED_RUN, "cannot load what %s built: %s", cc->command, dlerror());
    return loaded;
}
