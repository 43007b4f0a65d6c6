/* One cell's data, which all its contenders share: the tuner's workload, with the cell's memory
 * layout and with tables that reach the positions at which outputs are checked. */
#pragma once

#include "cells.h"
#include "measure/workload.h"
#include "model/model.h"

enum { CHECKED_STARTS = 3 };
extern const int32_t checked_starts[CHECKED_STARTS];

typedef struct {
    const cell *of;
    const header_api *header; /* fills the tables */
    rope_spec model_spec;     /* as the model has it; load.what.spec is what is timed */
    workload load;
    void *split_table;
} stage;

void stage_open(stage *on, const cell *of, const model_rope *rope, const header_api *header);
void stage_close(stage *on);

/* Bytes from the start of a tensor of that type to one of its rows. */
ptrdiff_t stage_row(const stage *on, bool is_key, rope_dtype dtype, int token, int head);

/* How many calls a peer's graph must hold for its own overhead not to matter. */
int stage_calls_per_graph(const stage *on);

/* Each table is filled on first use. The joint one is f32, with a row's cosines before its sines,
 * and is what the plain loop reads. The split one is two dense arrays of the data's type. */
rope_table stage_joint_table(stage *on);
rope_table stage_split_table(stage *on);
