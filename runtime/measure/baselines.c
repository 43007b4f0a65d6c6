#include "measure/baselines.h"

#include "base/text.h"
#include "candidates/generator.h"
#include "common/hash.h"
#include "common/part.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <string.h>

#if defined(__riscv)
#define NATIVE_FLAGS "-O3" /* its compilers have no -march=native */
#elif defined(__aarch64__)
#define NATIVE_FLAGS "-O3", "-mcpu=native" /* Clang 14 has no -march=native there */
#else
#define NATIVE_FLAGS "-O3", "-march=native"
#endif

void floor_in_place(const variant *self, char *first, ptrdiff_t rows, ptrdiff_t row_bytes,
                    ptrdiff_t stride, int ith, int nth) {
    void (*xor_rows)(char *first, ptrdiff_t rows, ptrdiff_t row_bytes, ptrdiff_t stride);
    *(const void **)&xor_rows = self->code;
    if (nth > 1) {
        first += rope_share(rows, ith, nth) * stride;
        rows = rope_share(rows, ith + 1, nth) - rope_share(rows, ith, nth);
    }
    if (row_bytes == stride)
        xor_rows(first, 1, rows * stride, 0);
    else
        xor_rows(first, rows, row_bytes, stride);
}

void floor_copy(char *dst, const char *src, ptrdiff_t rows, ptrdiff_t row_bytes, int ith, int nth) {
    const ptrdiff_t start = nth > 1 ? rope_share(rows, ith, nth) * row_bytes : 0;
    const ptrdiff_t end = (nth > 1 ? rope_share(rows, ith + 1, nth) : rows) * row_bytes;
    memcpy(dst + start, src + start, end - start);
}

/* These are not cached on disk, since machines may share a cache. They are named after what goes
 * into them, so the loader knows those that this process has built already. */
static void *load_module(const build_context *builder, const compiler *cc, const char *name,
                         baseline_defines defines, failure *why) {
    AUTO_FREE char *source = text_format("%s/templates/%s", installation_data(), name);
    AUTO_FREE char *identity = text_format("%s %s %s %s %s %s", cc->command, name, defines[0],
                                           defines[1], defines[2], defines[3]);
    const uint64_t key = rope_hash(ROPE_HASH_START, identity, strlen(identity));
    AUTO_FREE char *module =
        text_format("%s/baseline-%016" PRIx64 ".so", builder->folder.path, key);
    const char *flags[] = {NATIVE_FLAGS, defines[0], defines[1], defines[2], defines[3], NULL};
    for (const char **flag = flags; *flag; flag++) /* the list ends at the first empty one */
        *flag = **flag ? *flag : NULL;
    void *loaded = dlopen(module, RTLD_NOW | RTLD_NOLOAD);
    return loaded ? loaded : compiler_load(cc, source, module, flags, why);
}

bool baseline_build(built_baseline *built, const build_context *builder, const compiler *cc,
                    const baseline *which, const scenario *what, failure *why) {
    *built = (built_baseline){0};
    if (which->applies && !which->applies(what))
        return true;
    baseline_defines defines = {""};
    if (which->defines)
        which->defines(what, defines);
    void *module = which->source ? load_module(builder, cc, which->source, defines, why) : NULL;
    if (which->source && !module)
        return false;
    *built = (built_baseline){which, module ? dlsym(module, which->symbol) : NULL};
    return true;
}

bool variant_of_baseline(variant *made, workload *load, built_baseline built, subject who) {
    const baseline *is = built.is;
    if (!is)
        return false;
    *made = (variant){load, is->run, .code = built.code, .expect = is->expect,
                      .stands_still = is->stands_still};
    return !is->prepare || is->prepare(made, who);
}
