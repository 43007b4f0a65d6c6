#include "cli/usage.h"

#include "base/names.h"
#include "lib/spec.h"
#include "tune/settings.h"

#include <stdio.h>

static void print_if(bool applies, const char *advice) {
    if (applies)
        printf("  - %s\n", advice);
}

void usage_print(const model *loaded) {
    const rope_spec *first = &loaded->ropes[0].spec;
    puts("To use it, copy the header into your project, #include \"" HEADER_FILE
         "\" and link with -lm.\n"
         "It needs no compiler flags, and opens with an example. For this model:");
    if (rope_is_alibi(first)) {
        puts("  - ALiBi rotates nothing: pass rows of scores as q, with args.keys, and no k");
        return;
    }
    bool needs_length = false, shared_key = false, has_axes = false, skips_layers = false;
    for (const model_rope *rope = loaded->ropes; rope < loaded->ropes + loaded->rope_count;
         rope++) {
        needs_length |= rope_needs_seq_len(&rope->spec);
        shared_key |= rope->shared_key;
        has_axes |= rope->spec.mrope_section[1] || rope->spec.mrope_section[2];
    }
    for (int i = 0; i < loaded->layer_count; i++)
        skips_layers |= loaded->layer_ropes[i] < 0;
    printf("  - rope_model_spec gives the %s layout, which must be that of your weights\n",
           layout_names[first->layout]);
    print_if(loaded->rope_count > 1, "layers differ: use rope_model_spec(rope_layer_spec(layer))");
    print_if(skips_layers, "do not rotate the layers for which rope_layer_spec gives -1");
    print_if(needs_length, "set spec.seq_len to the whole sequence's length before rope_init");
    print_if(shared_key, "for the one shared key, set k.heads = 1 and k.slice_only = 1");
    print_if(has_axes, "for images and video, give three positions a token, with args.axis_stride");
}
