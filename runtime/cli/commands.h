/* The subcommands. */
#pragma once

#include "base/options.h"

typedef struct {
    const char *name;
    const char *operands; /* as the usage line shows them */
    int min_operands, max_operands;
    const char *summary;
    const char *examples;
    const option_info *tables[4];       /* ends with NULL */
    void (*print_more_help)(FILE *out); /* may be NULL */
    bool (*run)(const options *parsed, failure *why);
} command;

extern const command tune_command, inspect_command, host_command, verify_command, compare_command,
    header_command;
