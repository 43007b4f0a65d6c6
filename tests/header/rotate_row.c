/* Rotates numbers from standard input with one of the model's specs, and prints them.
 * usage: rotate_row SPEC SEQ_LEN T H W; or with no arguments, which prints each layer's spec */
#include "expect.h"

int main(int argc, char **argv) {
    if (argc < 6) {
        for (int layer = 0; layer < ROPE_MODEL_LAYERS; layer++)
            printf("%d\n", rope_layer_spec(layer));
        return 0;
    }
    long given[5];
    for (int i = 0; i < 5; i++)
        given[i] = strtol(argv[i + 1], NULL, 10);
    rope_spec spec = rope_model_spec((int)given[0]);
    spec.seq_len = given[1];
    const rope_plan plan = planned(spec);
    static float row[ROPE_MAX_HEAD_DIM];
    EXPECT(fread(row, sizeof *row, (size_t)spec.head_dim, stdin) == (size_t)spec.head_dim);
    rope_args args = one_row(row, row, 0);
    args.positions = (const int32_t[]){(int32_t)given[2], (int32_t)given[3], (int32_t)given[4]};
    args.axis_stride = 1;
    EXPECT(rope_apply(&plan, &args) == ROPE_OK);
    for (int i = 0; i < spec.head_dim; i++)
        printf("%.9g\n", row[i]);
    return 0;
}
