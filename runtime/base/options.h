/* Command-line options, described by tables that serve both the parser and --help. */
#pragma once

#include "base/json.h"

#include <stdio.h>

/* A table ends with a zeroed row. */
typedef struct {
    const char *name;  /* without the dashes */
    const char *value; /* the placeholder shown by --help; NULL for a switch */
    const char *help;
} option_info;

typedef struct {
    json *given; /* a map from options' names to their values */
    const char **operands;
    int operand_count;
} options;

/* Parses the words after the subcommand against a NULL-terminated list of tables. */
bool options_parse(options *parsed, int argc, char **argv, const option_info *const *tables,
                   failure *why);
void options_free(options *parsed);
void options_print(FILE *out, const option_info *table);

/* The last value given, "" for a switch that was given, or NULL. */
const char *option_text(const options *parsed, const char *name);

/* These leave their output as it is when the option was not given. Lists are comma-separated. */
bool option_int(const options *parsed, const char *name, int64_t low, int64_t high, int64_t *value,
                failure *why);
bool option_number(const options *parsed, const char *name, double low, double high, double *value,
                   failure *why);
bool option_ints(const options *parsed, const char *name, int low, int high, int *values,
                 int capacity, int *count, failure *why);
bool option_numbers(const options *parsed, const char *name, double low, double high,
                    double *values, int capacity, int *count, failure *why);

/* Sets bit i of *chosen for each listed names[i]. */
bool option_choices(const options *parsed, const char *name, const char *const *names, int count,
                    unsigned *chosen, failure *why);
