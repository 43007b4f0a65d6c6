/* A libFuzzer target for both readers: any file gives a usable model or one line of refusal. */
#include "front/spec.h"
#include "model/attention.h"
#include "model/model.h"

#include <assert.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void check_spec(const rope_spec *spec) {
    assert(!rope_spec_fault(spec) && isfinite(rope_gain(spec)));
    if (rope_is_alibi(spec))
        return;
    double frequencies[ROPE_MAX_PAIRS];
    rope_frequencies(spec, frequencies);
    for (int i = 0; i < spec->rotary_dim / 2; i++)
        assert(isfinite(frequencies[i]) && rope_pair_axis(spec, i) < ROPE_MAX_AXES);
}

static void check_load(const char *path, int argc, char **argv) {
    const option_info *const tables[] = {model_options, NULL};
    options flags;
    failure why = {0};
    options_parse(&flags, argc, argv, tables, &why);
    model *loaded = model_load(path, &flags, &why);
    options_free(&flags);
    if (!loaded) {
        assert(why.kind == FAILED_INPUT && strstr(why.text, path) && !strchr(why.text, '\n'));
        return;
    }
    assert(loaded->rope_count > 0 && *loaded->name);
    for (int i = 0; i < loaded->rope_count; i++)
        check_spec(&loaded->ropes[i].spec);
    for (int layer = 0; layer < loaded->layer_count; layer++)
        assert(loaded->layer_ropes[layer] < loaded->rope_count);
    json *record = model_record(loaded);
    assert((loaded->attention_count > 0) != (*loaded->attention_refusal.text != '\0'));
    assert(attention_check_stored(json_get(record, "attention"), &why));
    json_free(record);
    model_free(loaded);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const int file = memfd_create("model", 0);
    const ssize_t written = write(file, data, size);
    assert(written == (ssize_t)size);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    check_load(path, size % 4 != 0, (char *[]){"--layout=half"}); /* lets unknown families in */
    close(file);
    return 0;
}
