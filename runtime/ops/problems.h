/* The problems that a model and a command line give, over all operations. */
#pragma once

#include "ops/operation.h"

extern const operation *const operations[OPERATION_COUNT];

/* The operation of that name, or the one that has that word for --ops; or NULL. */
const operation *operation_named(const char *name);

/* --ops, --dtype and --tokens. */
extern const option_info problem_options[];

bool problems_list(problem_list *list, const model *loaded, const options *parsed, bool brief,
                   failure *why);
void problems_free(problem_list *list);

/* In seconds: the sum over the operations that are listed. */
double problems_default_budget(const problem_list *list);

scenario problem_scenario(const problem *of, int size);

/* A new string: the words in a problem's key from number `first` on, such as "copy f32 half". */
char *problem_label(const json *record, int first);
