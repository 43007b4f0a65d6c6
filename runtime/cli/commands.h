/* The subcommands, and what they share. */
#pragma once

#include "base/files.h"
#include "base/options.h"
#include "tune/settings.h"

typedef struct {
    const char *name;
    const char *operands; /* as the usage line shows them: "", "[ONE]", "ONE" or "MANY..." */
    const char *summary;
    const char *examples;
    const option_info *tables[4];       /* ends with NULL */
    void (*print_more_help)(FILE *out); /* may be NULL */
    bool (*run)(const options *parsed, failure *why);
} command;

extern const command tune_command, inspect_command, host_command, verify_command, compare_command,
    header_command;

/* What `compare --html` does, for one result. */
bool compare_write_report(const char *result, const char *page, failure *why);

/* Options that several commands share. */

#define OPTION_CACHE {"cache", "DIR", "for compiled kernels (default: ~/.cache/ropetune)"}
#define OPTION_SEED {"seed", "N", "of the gate's trials (default: a new one, which is printed)"}
#define OPTION_PREFIX {"prefix", "NAME", "name everything NAME_ rather than rope_"}

/* --cc, else $CC, else cc. */
const char *common_compiler(const options *parsed);

/* Splits such a list at its commas, in place. */
bool common_compilers(char *list, settings *asked, failure *why);

bool common_seed(const options *parsed, uint64_t *seed, failure *why);
bool common_prefix(const options *parsed, const char **prefix, failure *why);

/* A file that an option names. It is written beside its place and renamed there, so that nobody
 * sees half of it. */
typedef struct {
    char *path;  /* where it belongs */
    char *draft; /* where to write it, before file_publish */
    scratch folder;
} output;

/* Refuses a path that a result could be lost under. Close it even if this fails. */
bool output_open(output *file, const char *option, const char *path, failure *why);
void output_close(output *file);
