/* Each layer's attention: what a reader found, the flags over it, and its record. */
#pragma once

#include "model/model.h"

/* A field of rope_attention_spec that describes a model. */
typedef struct {
    const char *name, *flag;
    size_t offset;
    bool is_whole;
    double low, high;
    bool is_optional; /* 0 stands for none */
} attention_field;

extern const attention_field attention_fields[]; /* ends with a zeroed row */

double attention_value(const rope_attention_spec *spec, const attention_field *which);

/* The key, flag or default that set the member with this name. */
const char *attention_source(const model_attention *attention, const char *name);

/* A reader leaves layer i's attention in attentions[i], zeroed if it has none. Once the rotations
 * are settled, this lays the flags over them, spells out defaults and keeps the distinct ones.
 * Only a malformed flag is a failure: any other fault becomes the model's attention_refusal. */
bool attention_settle(model *loaded, const options *flags, const char *file, failure *why);

/* The fields under their C names. */
json *attention_spec_record(const rope_attention_spec *spec);

/* For result.json: {"layers": [an index or -1 for each layer], "specs": [...]}. */
json *attention_record(const model *loaded);

/* Whether such a record, if there is one, holds only specs that rope_attention_init takes. */
bool attention_check_stored(const json *record, failure *why);
