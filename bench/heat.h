/* Runs one cell: checks its contenders, times those that are right, and records both. */
#pragma once

#include "host/host.h"
#include "lineup.h"

typedef struct {
    const host *machine;
    const header_shelf *shelf;
    rivals *field;
    unsigned roles;
    int repetitions; /* 0: only check */
    double seconds;  /* of a repetition */
} heat_rules;

/* The cell's record. Fails if a header's output is wrong; a wrong rival is recorded, not timed. */
json *heat_run(const cell *of, const heat_rules *rules, failure *why);
