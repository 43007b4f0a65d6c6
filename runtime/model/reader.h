/* What the readers of JSON configs and of GGUF share: typed values that remember their origin, and
 * the model that they go into. The first error sticks, and later reads return their fallback, so
 * that a reader needs no test after each value. */
#pragma once

#include "model/model.h"

#define READER_MAX_WIDTH (1 << 20) /* of a hidden state or a head, before the spec's own limits */
#define USE_FLAGS "describe the rotation with flags and no model"
#define USE_ATTENTION_FLAGS "describe the attention with flags and no model"

typedef struct {
    const char *file;
    const options *flags;
    model *into;
    failure *why;
    bool failed;
    json *used;    /* the addresses of the values taken so far, as a map's keys */
    json *sources; /* of the rope being read */
    json *flagged; /* the numbers of the flags that stood in for keys */
} reader;

/* A value, which is NULL if it is absent or null, and where it stands. */
typedef struct {
    json *value;
    char origin[160]; /* "text_config.rope_theta", or "llama's default rope_theta" */
    bool is_default;
} field;

reader reader_open(const char *file, const options *flags, model *into, failure *why);
bool reader_close(reader *in); /* whether all went well */

/* Records bad input, after the file's name. */
void reader_refuse(reader *in, const char *format, ...) __attribute__((format(printf, 2, 3)));
void reader_refuse_value(reader *in, field bad, const char *wanted);
void reader_refuse_family(reader *in, field family, const char *reason);
field reader_required(reader *in, field given); /* refuses it if it is absent */

/* The file's value, or else the number given to this flag, such as "q-heads". */
field reader_or_flag(reader *in, field given, const char *flag);

/* The same, and if both are absent a refusal that names the flag. Where the flag holds a list, the
 * value stays absent, and the flag takes effect later. */
field reader_needed(reader *in, field given, const char *flag);

/* For a model whose layout no table knows: refuses it unless --layout names one. */
void reader_need_layout(reader *in, field family);

/* Keeps only the last part of a name that is a path. */
void reader_name_model(reader *in, const char *name, const char *fallback);

void reader_note(reader *in, const char *sentence);
void reader_credit(reader *in, const char *name, const char *origin);

/* Call this once, when all is read. It refuses the file for the keys in `map`, at any depth, that
 * were not taken and could bear on the rotation, the heads or which layers attend. The message
 * gives the --ignore-keys that waives them all. In a known family a key's name decides whether it
 * could; in an unknown one every key could.
 *
 * `harmless` holds patterns with spaces between, where * stands for any text: "*_dropout" passes
 * such keys and all that is under them, and "*.use_alibi=false" passes that value alone. Inside
 * a map with "rope" in its key, only patterns with a value count, and "key=*" passes any value. */
void reader_refuse_unused(reader *in, field map, const char *harmless);

/* Gives the next layer this rope and the sources credited so far, or none if `rope` is NULL. */
void reader_add_layer(reader *in, const model_rope *rope);

/* A reader for a second pass over the layers, whose errors refuse the attention and not the model.
 * It starts with one if the family is unknown or has a `refusal`. Close it like any other. */
reader reader_for_attention(const reader *rotation, field family, const char *refusal);

/* Takes the head counts and widths that were read as for a rotation. */
void reader_copy_heads(const model_rope *rope, model_attention *attention);

/* Gives a layer this attention and the sources credited so far. */
void reader_add_attention(reader *in, int layer, const model_attention *attention);

/* Patterns, as above, for the keys that the rotation lets pass. */
typedef struct {
    const char *suspect;        /* could change a field of the attention */
    const char *left_to_engine; /* change Q, K, V or the mask before the call */
    const char *harmless;       /* exceptions to both */
} attention_keys;

/* Refuses the attention for the suspect keys of `map` itself that were not taken or waived, and
 * lists in the model those that are left to the engine. */
void reader_check_attention_keys(reader *in, field map, const attention_keys *keys);

field field_in(field map, const char *key);
field field_at(field list, int index);
field field_or(field first, field second);

/* Each of these marks the value as used. If `credit` names a rope_spec field, the value's origin
 * becomes its source. */
void take(reader *in, field given, const char *credit);
double take_number(reader *in, field given, const char *credit, double fallback); /* finite, >= 0 */
double take_positive(reader *in, field given, const char *credit, double fallback);
int take_int(reader *in, field given, const char *credit, int low, int high, int fallback);
bool take_bool(reader *in, field given, const char *credit, bool fallback);
const char *take_text(reader *in, field given, const char *credit, const char *fallback);
void take_list(reader *in, field given, const char *credit, pair_list *list);
void take_sections(reader *in, field given, rope_spec *spec); /* M-RoPE's three */

void take_back(reader *in, field given); /* it counts as unused again */
bool is_taken(const reader *in, field given);

/* The stated width of a head, or else the hidden size over the head count, or --head-dim. */
int take_head_dim(reader *in, field stated, field hidden_size, field heads);

/* From a list with an entry for each layer; absent if the list is absent or empty. */
field take_layer_entry(reader *in, field list, int layer);
