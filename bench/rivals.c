#include "rivals.h"

#include "base/text.h"
#include "candidates/generator.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { NEWEST_CLANG = 30, OLDEST_CLANG = 15 };

static void note(rivals *field, const char *name, const char *version, const char *missing) {
    json *record = json_set(field->record, name, json_new_map());
    json_set(record, "version", json_new_text(version));
    json_set(record, "missing", json_new_text(version ? NULL : missing));
}

/* A distribution's plain `clang` may be years older than a numbered one beside it. */
static bool find_clang(compiler *cc) {
    failure ignored;
    for (int version = NEWEST_CLANG; version >= OLDEST_CLANG; version--) {
        char command[16];
        snprintf(command, sizeof command, "clang-%d", version);
        if (compiler_identify(cc, command, &ignored))
            return true;
    }
    return compiler_identify(cc, "clang", &ignored);
}

static bool add_builder(rivals *field, const compiler *cc, failure *why) {
    builder *added = &field->builders[field->builder_count];
    *added = (builder){.cc = *cc};
    char *templates = generator_template_path("");
    char *module = text_format("%s/passes-%d.so", field->shop->folder.path, field->builder_count++);
    void *loaded = compiler_load(cc, BENCH_SOURCES "/native/passes.c", module,
                                 (const char *[]){BASELINE_FLAGS, "-I", templates, NULL}, why);
    free(templates), free(module);
    added->passes = loaded ? dlsym(loaded, "passes") : NULL;
    return loaded && baselines_build_floor(&added->loops, field->shop, cc, why);
}

static void add_peer(rivals *field, const peer *engine) {
    failure why = {FAILED_RUN, "not installed"};
    const char *version = engine->start ? engine->start(&why) : NULL;
    note(field, engine->role, version, why.text);
    if (version)
        field->peers[field->peer_count++] = engine;
}

bool rivals_open(rivals *field, const workshop *shop, failure *why) {
    *field = (rivals){.shop = shop, .record = json_new_map()};
    compiler gcc, clang;
    const bool has_gcc = compiler_identify(&gcc, "gcc", why), has_clang = find_clang(&clang);
    note(field, "gcc", has_gcc ? gcc.version : NULL, "not installed");
    note(field, "clang", has_clang ? clang.version : NULL, "not installed");
    add_peer(field, &ggml_peer);
    add_peer(field, &onnxruntime_peer);
    add_peer(field, &openvino_peer);
    if (!has_gcc && !has_clang)
        return fail(why, FAILED_RUN, "the floors need gcc or clang on the path");
    return (!has_gcc || add_builder(field, &gcc, why)) &&
           (!has_clang || add_builder(field, &clang, why));
}

void rivals_close(rivals *field) { json_free(field->record); }

const baselines *rivals_plain(rivals *field, int builder_index, const stage *on) {
    builder *by = &field->builders[builder_index];
    const rope_spec *spec = &on->load.what.spec, *last = &by->plain_spec;
    if (spec->dtype != last->dtype || spec->layout != last->layout ||
        spec->rotary_dim != last->rotary_dim)
        baselines_build_plain(&by->loops, field->shop, &by->cc, &on->load.what);
    by->plain_spec = *spec;
    return &by->loops;
}
