#include "measure/baselines.h"

#include "base/text.h"
#include "candidates/generator.h"
#include "lib/plan.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static void *load_symbol(const workshop *shop, const compiler *cc, const char *name,
                         const char *const *flags, const char *symbol, failure *why) {
    static int loads; /* a path that is loaded already would not be read again */
    char *source = generator_template_path(name);
    char *module = text_format("%s/baseline-%d.so", shop->folder.path, loads++);
    void *loaded = compiler_load(cc, source, module, flags, why);
    free(source);
    free(module);
    return loaded ? dlsym(loaded, symbol) : NULL;
}

bool baselines_build_floor(baselines *built, const workshop *shop, const compiler *cc,
                           failure *why) {
    *(void **)&built->xor_rows = load_symbol(
        shop, cc, "probe/floor.c", (const char *[]){BASELINE_FLAGS, NULL}, "floor_xor", why);
    return built->xor_rows != NULL;
}

void baselines_build_plain(baselines *built, const workshop *shop, const compiler *cc,
                           const scenario *what) {
    built->plain = NULL;
    if (what->op > ROPE_OP_UNALIGNED)
        return;
    char flags[4][32];
    snprintf(flags[0], sizeof *flags, "-DDTYPE=%d", (int)what->spec.dtype);
    snprintf(flags[1], sizeof *flags, "-DINTERLEAVED=%d", (int)what->spec.layout);
    snprintf(flags[2], sizeof *flags, "-DPAIRS=%d", what->spec.scaling.turning_pairs);
    snprintf(flags[3], sizeof *flags, "-DDISTANCE=%d", what->spec.rotary_dim / 2);
    failure ignored;
    *(void **)&built->plain =
        load_symbol(shop, cc, "probe/plain.c",
                    (const char *[]){BASELINE_FLAGS, flags[0], flags[1], flags[2], flags[3], NULL},
                    "plain_rotate", &ignored);
}

void baselines_run_floor(const baselines *built, const workload *load, int ith, int nth) {
    const ptrdiff_t size = rope_dtype_bytes(load->what.spec.dtype);
    for (int is_key = 0; is_key < 2; is_key++) {
        const tensor_shape *shape = &load->shapes[is_key];
        ptrdiff_t first = 0, rows = (ptrdiff_t)load->args.tokens * shape->heads;
        if (nth > 1) {
            first = rows * ith / nth;
            rows = rows * (ith + 1) / nth - first;
        }
        const ptrdiff_t stride = shape->width * size;
        char *src = load->buffers[is_key] + first * stride;
        if (!shape->in_place && shape->dst_dtype == load->what.spec.dtype)
            memcpy(load->buffers[2 + is_key] + first * stride, src, rows * stride);
        else if (shape->touched == shape->width)
            built->xor_rows(src, 1, rows * stride, 0);
        else
            built->xor_rows(src + shape->offset * size, rows, shape->touched * size, stride);
    }
}

void baselines_run_plain(const baselines *built, const workload *load, int ith, int nth) {
    const ptrdiff_t size = rope_dtype_bytes(load->what.spec.dtype);
    const ptrdiff_t first = load->args.tokens * ith / nth,
                    end = load->args.tokens * (ith + 1) / nth;
    for (int is_key = 0; is_key < 2; is_key++) {
        const tensor_shape *shape = &load->shapes[is_key];
        built->plain(
            load->buffers[is_key] + (first * shape->heads * shape->width + shape->offset) * size,
            (int)(end - first), shape->heads, shape->width, load->positions + first,
            load->tabled.table, (ptrdiff_t)(rope_row_bytes(&load->tabled) / sizeof(float)));
    }
}
