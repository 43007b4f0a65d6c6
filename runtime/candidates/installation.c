/* Where this program's other parts are. */
#include "candidates/generator.h"

#include "base/text.h"

#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

static const char *usable_or(const char *path, const char *fallback) {
    return access(path, X_OK) == 0 ? path : fallback;
}

const char *installation_data(void) {
    static char *installed;
    AUTO_FREE char *program = installed ? NULL : realpath("/proc/self/exe", NULL);
    if (program)
        installed = text_format("%s/../share/ropetune", dirname(program));
    return installed ? usable_or(installed, ROPETUNE_DATA) : ROPETUNE_DATA;
}

const char *installation_python(void) { return usable_or(ROPETUNE_PYTHON, "python3"); }

const char *installation_compiler(void) { return usable_or(ROPETUNE_CONDA_CC, "cc"); }
