#include "model/gguf_file.h"

#include "base/text.h"
#include "model/patterns.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

enum { U8, I8, U16, I16, U32, I32, F32, BOOL, STRING, ARRAY, U64, I64, F64, VALUE_TYPES };
enum { MAX_TEXT = 256, MAX_NESTING = 4, MAX_DIMENSIONS = 4, MAX_ROPE_TENSORS = 3, TENSOR_F32 = 0 };
enum { MIN_KEY_BYTES = 13, MIN_TENSOR_BYTES = 24, SPLIT_KEYS = 3 };

#define ROTATION_NAMES "*rope* *rotary* *rot_emb* *freq* *alibi*"

/* The least that a value of each type takes up. */
static const uint8_t value_bytes[VALUE_TYPES] = {1, 1, 2, 2, 4, 4, 4, 1, 8, 12, 8, 8, 8};

/* For each ggml type, how many elements a block holds in how many bytes. */
static const struct {
    uint16_t elements, bytes;
} blocks[] = {
    [0] = {1, 4},      [1] = {1, 2},      [2] = {32, 18},    [3] = {32, 20},    [6] = {32, 22},
    [7] = {32, 24},    [8] = {32, 34},    [10] = {256, 84},  [11] = {256, 110}, [12] = {256, 144},
    [13] = {256, 176}, [14] = {256, 210}, [15] = {256, 292}, [16] = {256, 66},  [17] = {256, 74},
    [18] = {256, 98},  [19] = {256, 50},  [20] = {32, 18},   [21] = {256, 110}, [22] = {256, 82},
    [23] = {256, 136}, [24] = {1, 1},     [25] = {1, 2},     [26] = {1, 4},     [27] = {1, 8},
    [28] = {1, 8},     [29] = {256, 56},  [30] = {1, 2},     [34] = {256, 54},  [35] = {256, 66},
    [39] = {32, 17},   [40] = {64, 36},   [41] = {128, 18},  [42] = {64, 18},   [43] = {1, 1}};

typedef struct {
    reader *in;
    json *values;
    uint64_t header_left, keys_left, tensors_left, items_left; /* these bound time and memory */
    FILE *file;
    uint64_t size, at;
    char place[MAX_TEXT]; /* the key or tensor being read */
} stream;

typedef struct {
    char name[MAX_TEXT];
    uint64_t elements, offset, type;
} tensor;

static void refuse_cut(stream *s) {
    reader_refuse(s->in,
                  "cut short or damaged at %s, which needs more than the file's %" PRIu64
                  " bytes; download it again",
                  s->place, s->size);
}

static void refuse_damaged(stream *s, const char *what, uint64_t value) {
    reader_refuse(s->in, "%s has %s %" PRIu64 ", which is not valid; download the file again",
                  s->place, what, value);
}

/* Whether `count` items of `bytes` each can still follow. */
static bool has_room(stream *s, uint64_t count, uint64_t bytes) {
    if (s->at > s->size || count > (s->size - s->at) / bytes)
        refuse_cut(s);
    else if (count > s->header_left / bytes)
        reader_refuse(s->in, "the header passes the limit of %d MiB at %s; is it a model?",
                      GGUF_MAX_HEADER_BYTES >> 20, s->place);
    return !s->in->failed;
}

/* Skips if `to` is NULL. */
static void read_bytes(stream *s, void *to, uint64_t count) {
    char skipped[MAX_TEXT]; /* a seek for each of a vocabulary's strings would cost a system call */
    if (!has_room(s, count, 1))
        return;
    if (to || count <= sizeof skipped
            ? fread_unlocked(to ? to : skipped, 1, count, s->file) != count
            : fseeko(s->file, (off_t)count, SEEK_CUR) != 0)
        refuse_cut(s);
    s->at += count;
    s->header_left -= count;
}

static uint64_t read_unsigned(stream *s, int bytes) {
    uint8_t raw[8] = {0};
    read_bytes(s, raw, bytes);
    uint64_t value = 0;
    for (int i = 0; i < bytes; i++)
        value |= (uint64_t)raw[i] << 8 * i;
    return value;
}

/* Keeps the start of a long string. Returns false if that holds a zero byte. */
static bool read_text(stream *s, char text[MAX_TEXT]) {
    const uint64_t length = read_unsigned(s, 8), kept = length < MAX_TEXT ? length : MAX_TEXT - 1;
    memset(text, 0, MAX_TEXT);
    if (!has_room(s, length, 1))
        return true;
    read_bytes(s, text, kept);
    read_bytes(s, NULL, length - kept);
    return strlen(text) == kept;
}

/* Counts `count` keys or tensors against their limit. */
static void spend(stream *s, uint64_t *left, uint64_t count, int limit, const char *what) {
    if (count > *left)
        reader_refuse(s->in, "passes the limit of %d %s; is it a model?", limit, what);
    else
        *left -= count;
}

static json *read_scalar(stream *s, uint64_t type) {
    const uint64_t bits = read_unsigned(s, value_bytes[type]);
    const uint64_t sign = (uint64_t)1 << (8 * value_bytes[type] - 1);
    if (type == BOOL)
        return json_new_bool(bits != 0);
    if (type == I8 || type == I16 || type == I32 || type == I64)
        return json_new_int((int64_t)((bits ^ sign) - sign));
    if (type != F32 && type != F64)
        return bits <= INT64_MAX ? json_new_int((int64_t)bits) : json_new_number((double)bits);
    const union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)bits};
    const union {
        uint64_t bits;
        double value;
    } wide = {bits};
    const double value = type == F32 ? narrow.value : wide.value;
    return isfinite(value) ? json_new_number(value) : json_new_text("not finite");
}

static uint64_t read_type(stream *s) {
    const uint64_t type = read_unsigned(s, 4);
    if (type >= VALUE_TYPES)
        refuse_damaged(s, "value type", type);
    return type < VALUE_TYPES ? type : U8;
}

static void skip_values(stream *s, uint64_t type, uint64_t count, int depth) {
    if (depth > MAX_NESTING)
        refuse_damaged(s, "lists nested to depth", depth);
    if (!has_room(s, count, value_bytes[type]))
        return;
    if (type != STRING && type != ARRAY) {
        read_bytes(s, NULL, count * value_bytes[type]);
        return;
    }
    for (uint64_t i = 0; i < count && !s->in->failed; i++) {
        const uint64_t inner = type == ARRAY ? read_type(s) : U8;
        skip_values(s, inner, read_unsigned(s, 8), depth + 1);
    }
}

static json *read_scalars(stream *s, uint64_t type, uint64_t count) {
    json *list = json_new_list();
    for (uint64_t i = 0; i < count && !s->in->failed; i++)
        json_append(list, read_scalar(s, type));
    return list;
}

static json *read_value(stream *s) {
    uint64_t type = read_type(s);
    if (type == STRING) {
        char text[MAX_TEXT];
        read_text(s, text);
        return json_new_text(text);
    }
    if (type != ARRAY)
        return read_scalar(s, type);
    type = read_type(s);
    const uint64_t count = read_unsigned(s, 8);
    if (type == STRING || type == ARRAY || count > MODEL_MAX_LAYERS || count > s->items_left) {
        skip_values(s, type, count, 0);
        return json_new_text("a long list");
    }
    s->items_left -= count;
    return read_scalars(s, type, count);
}

static void read_keys(stream *s, uint64_t count, json *into) {
    if (count > s->keys_left)
        has_room(s, count, MIN_KEY_BYTES); /* a damaged count is the likelier cause */
    spend(s, &s->keys_left, count, GGUF_MAX_KEYS, "keys");
    for (uint64_t i = 0; i < count && !s->in->failed; i++) {
        char key[MAX_TEXT];
        snprintf(s->place, sizeof s->place, "key number %" PRIu64, i + 1);
        if (!read_text(s, key))
            refuse_damaged(s, "a name with the byte", 0);
        memcpy(s->place, key, sizeof key);
        json *value = read_value(s), *earlier = json_get(into, key);
        /* A split file's parts have different numbers. */
        if (earlier && !json_equal(earlier, value) && strcmp(key, "split.no") != 0)
            reader_refuse(s->in, "has the key %s twice, as %.40s and as %.40s; convert it again",
                          key, json_compact(earlier), json_compact(value));
        json_set(into, key, value);
    }
}

static tensor read_tensor_entry(stream *s) {
    tensor entry = {.elements = 1};
    read_text(s, entry.name);
    const uint64_t dimensions = read_unsigned(s, 4);
    if (dimensions > MAX_DIMENSIONS)
        refuse_damaged(s, "dimension count", dimensions);
    for (uint64_t i = 0; i < dimensions && !s->in->failed; i++) {
        const uint64_t length = read_unsigned(s, 8);
        if (__builtin_mul_overflow(entry.elements, length, &entry.elements))
            refuse_damaged(s, "a dimension of", length);
    }
    entry.type = read_unsigned(s, 4);
    entry.offset = read_unsigned(s, 8);
    return entry;
}

/* From the start of the data. A double cannot overflow, and is exact for any real file. */
static double tensor_end(const tensor *entry) {
    if (entry->type >= (uint64_t)COUNT_OF(blocks) || !blocks[entry->type].elements)
        return (double)entry->offset;
    const uint64_t count = entry->elements / blocks[entry->type].elements;
    return (double)entry->offset + (double)count * blocks[entry->type].bytes;
}

static void read_rope_tensor(stream *s, const tensor *entry, uint64_t data) {
    memcpy(s->place, entry->name, sizeof entry->name);
    if (entry->type != TENSOR_F32 || entry->elements > ROPE_MAX_PAIRS)
        reader_refuse(s->in, "%s must hold at most %d values of type F32; convert the model again",
                      entry->name, ROPE_MAX_PAIRS);
    if (json_has(s->values, entry->name))
        reader_refuse(s->in, "has %s twice; convert the model again", entry->name);
    s->at = data + entry->offset;
    if (fseeko(s->file, (off_t)s->at, SEEK_SET) != 0)
        refuse_cut(s);
    json_set(s->values, entry->name, read_scalars(s, F32, entry->elements));
}

static void read_tensors(stream *s, uint64_t count, int alignment) {
    tensor wanted[MAX_ROPE_TENSORS + 1], last = {0}; /* one more, so that a repeat is seen */
    int found = 0;
    strcpy(s->place, "the list of tensors");
    has_room(s, count, MIN_TENSOR_BYTES);
    spend(s, &s->tensors_left, count, GGUF_MAX_TENSORS, "tensors");
    for (uint64_t i = 0; i < count && !s->in->failed; i++) {
        const tensor entry = read_tensor_entry(s);
        if (tensor_end(&entry) > tensor_end(&last))
            last = entry;
        /* Ollama writes empty LongRoPE tensors for a Phi-3 with no scaling. */
        if (!entry.elements || !patterns_match(ROTATION_NAMES, entry.name))
            continue;
        if (!text_among(entry.name, GGUF_ROPE_TENSORS)) {
            spend(s, &s->keys_left, 1, GGUF_MAX_KEYS, "keys and RoPE tensors");
            json_set(s->values, entry.name, json_new_text("a tensor"));
        } else if (found < COUNT_OF(wanted)) {
            wanted[found++] = entry;
        }
    }
    const uint64_t data = (s->at + alignment - 1) / alignment * alignment;
    memcpy(s->place, last.name, sizeof last.name);
    if (count && (double)data + tensor_end(&last) > (double)s->size)
        refuse_cut(s);
    for (int i = 0; i < found && !s->in->failed; i++)
        read_rope_tensor(s, &wanted[i], data);
}

static void read_contents(stream *s, json *keys) {
    char magic[4] = {0};
    strcpy(s->place, "the header");
    read_bytes(s, magic, sizeof magic);
    if (memcmp(magic, "GGUF", sizeof magic) != 0)
        reader_refuse(s->in, "does not start with GGUF; download or convert it again");
    const uint64_t version = read_unsigned(s, 4);
    if (version == 2 << 24 || version == 3 << 24)
        reader_refuse(s->in, "is a big-endian GGUF; use the little-endian file");
    if (version != 2 && version != 3)
        reader_refuse(s->in, "is GGUF version %" PRIu64 "; convert it to version 2 or 3", version);
    const uint64_t tensors = read_unsigned(s, 8);
    read_keys(s, read_unsigned(s, 8), keys);
    const field stated = field_in((field){.value = keys}, "general.alignment");
    const int alignment = take_int(s->in, stated, NULL, 1, 1 << 30, 32);
    if (alignment & (alignment - 1))
        reader_refuse_value(s->in, stated, "a power of two");
    read_tensors(s, tensors, alignment);
}

/* Reads one file. Its keys go to `keys`, and its tensors to s->values. */
static void read_part(stream *s, const char *path, json *keys) {
    const char *whole = s->in->file;
    struct stat status;
    s->in->file = path;
    s->file = fopen(path, "rbe");
    if (s->file && fstat(fileno(s->file), &status) == 0) {
        s->size = status.st_size;
        s->at = 0;
        read_contents(s, keys);
    } else {
        reader_refuse(s->in, "cannot read it: %s%s", strerror(errno),
                      path == whole ? "" : "; a split GGUF needs all of its parts");
    }
    if (s->file)
        fclose(s->file);
    s->in->file = whole;
}

/* The first part holds the model's keys, and any part may hold a RoPE tensor. The part that the
 * user named is read already. */
static void read_all_parts(stream *s, int count) {
    const char *path = s->in->file;
    char ending[32];
    const int length = snprintf(ending, sizeof ending, "-of-%05d.gguf", count);
    const int stem = (int)strlen(path) - length - (int)strlen("00001");
    if (stem < 0 || strcmp(path + strlen(path) - length, ending) != 0)
        reader_refuse(s->in, "split.count is %d, so the parts' names must end in 00001%s and so on",
                      count, ending);
    for (int part = 1; part <= count && !s->in->failed; part++) {
        AUTO_FREE char *name = text_format("%.*s%05d%s", stem, path, part, ending);
        if (strcmp(name, path) != 0) {
            AUTO_JSON json *keys = part == 1 ? json_share(s->values) : json_new_map();
            s->keys_left += SPLIT_KEYS; /* which every part repeats */
            read_part(s, name, keys);
        }
    }
}

json *gguf_load(reader *in) {
    stream s = {.in = in,
                .values = json_new_map(),
                .header_left = GGUF_MAX_HEADER_BYTES,
                .keys_left = GGUF_MAX_KEYS,
                .tensors_left = GGUF_MAX_TENSORS,
                .items_left = (uint64_t)64 * MODEL_MAX_LAYERS};
    read_part(&s, in->file, s.values);
    const field stated = field_in((field){.value = s.values}, "split.count");
    const int parts = take_int(in, stated, NULL, 0, GGUF_MAX_PARTS, 1);
    if (parts > 1 && !in->failed)
        read_all_parts(&s, parts);
    return s.values;
}
