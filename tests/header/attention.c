/* Attention as its users call it: answers that are known, threads' shares, and the scratch. */
#include "expect.h"

static rope_attention_plan attention_plan(rope_attention_spec spec) {
    rope_attention_plan plan;
    EXPECT(rope_attention_init(&plan, &spec) == ROPE_OK);
    return plan;
}

static void attend(rope_attention_spec spec, rope_attention_args args) {
    const rope_attention_plan plan = attention_plan(spec);
    args.scratch_bytes = rope_attention_scratch(&plan, &args, 1);
    args.scratch = malloc(args.scratch_bytes);
    EXPECT(rope_attend(&plan, &args) == ROPE_OK);
    free(args.scratch);
}

/* The scores are 0, log 3 and 0, so the weights are as 1, 3 and 1. */
static void small_calls_give_the_answers_on_paper(void) {
    const float q[] = {1, 1}, k[] = {0, logf(3), 0}, v[] = {10, 20, 60}, sink = logf(5);
    float out[2];
    rope_attention_spec spec = {.head_dim = 1, .q_heads = 1};
    rope_attention_args args = {.tokens = 2, .keys = 3, .q = q, .out = out, .k = k, .v = v};
    attend(spec, args);
    EXPECT_NEAR(out[0], 70.0 / 4, 1e-4);
    EXPECT_NEAR(out[1], 130.0 / 5, 1e-4);
    args.sinks = &sink;
    attend(spec, args);
    EXPECT_NEAR(out[1], 130.0 / 10, 1e-4);
    args.sinks = NULL, spec.window = 2;
    attend(spec, args);
    EXPECT_NEAR(out[1], 120.0 / 4, 1e-4);
    args.keys = 1;
    attend(spec, args);
    EXPECT(out[0] == 0 && out[1] == 10);
}

/* Both scales come out as 1, which is 0x3c00 in f16. Q8_0 rounds halves away from zero. Q4_0 rounds
 * them up, and has no level for 8. */
static void a_step_quantises_as_ggml_does(void) {
    const float k[32] = {127, 2.5F, -2.5F, 0.49F};
    const float v[32] = {-8, 2.5F, -2.5F, 8, [16] = 1};
    unsigned char k_cache[34], v_cache[18];
    float out[32];
    attend(
        (rope_attention_spec){
            .head_dim = 32, .q_heads = 1, .k_dtype = ROPE_Q8_0, .v_dtype = ROPE_Q4_0},
        (rope_attention_args){.tokens = 1,
                              .keys = 1,
                              .q = k,
                              .out = out,
                              .k = k_cache,
                              .v = v_cache,
                              .step = {.k = k, .v = v}});
    EXPECT(same_bytes(k_cache, "\x00\x3c\x7f\x03\xfd\x00", 6));
    EXPECT(same_bytes(v_cache, "\x00\x3c\x90\x8b\x86\x8f", 6));
    EXPECT_NEAR(out[0], -8, 1e-5);
    EXPECT_NEAR(out[16], 1, 1e-5);
}

/* Nothing is read or written, so the memory is never touched. */
static void threads_share_the_work_evenly(int q_heads, int kv_heads, int64_t tokens) {
    const int64_t keys = 32768, width = 128;
    const rope_attention_plan plan = attention_plan((rope_attention_spec){
        .head_dim = width, .q_heads = q_heads, .kv_heads = kv_heads, .k_dtype = ROPE_F16});
    char *cache = malloc(2 * 2 * keys * kv_heads * width);
    float *rows = malloc(2 * sizeof(float) * tokens * q_heads * width);
    const rope_attention_args args = {.tokens = tokens,
                                      .keys = keys,
                                      .q = rows,
                                      .out = rows + tokens * q_heads * width,
                                      .k = cache,
                                      .v = cache + 2 * keys * kv_heads * width};
    const int64_t needed = q_heads * (tokens * keys - tokens * (tokens - 1) / 2);
    for (int nth = 1; nth <= 128; nth++) {
        int64_t total = 0, largest = 0;
        for (int ith = 0; ith < nth; ith++) {
            const int64_t work = rope_attention_work(&plan, &args, ith, nth);
            total += work;
            largest = work > largest ? work : largest;
        }
        EXPECT(total >= needed && total <= 1.01 * needed);
        EXPECT(largest <= 1.15 * total / nth);
    }
    free(cache), free(rows);
}

static double scratch_for(const rope_attention_plan *plan, int64_t tokens, int64_t keys, int nth) {
    const rope_attention_args args = {.tokens = tokens, .keys = keys};
    const size_t bytes = rope_attention_scratch(plan, &args, nth);
    EXPECT(bytes > 0);
    return (double)bytes;
}

static void scratch_does_not_grow_with_tokens_times_keys(int nth) {
    const rope_attention_plan plan =
        attention_plan((rope_attention_spec){.head_dim = 128, .q_heads = 32, .kv_heads = 8});
    for (int64_t keys = 1024; keys <= 1 << 20; keys *= 2) {
        for (int64_t tokens = 1; tokens <= keys; tokens *= 4)
            EXPECT(scratch_for(&plan, tokens, 2 * keys, nth) <=
                   2 * scratch_for(&plan, tokens, keys, nth));
        EXPECT(scratch_for(&plan, keys, keys, nth) == scratch_for(&plan, 1024, keys, nth));
    }
}

int main(void) {
    static const int heads[][2] = {{32, 8}, {32, 32}, {9, 3}, {8, 1}, {1, 1}, {128, 1}};
    static const int tokens[] = {1, 4, 16, 256};
    small_calls_give_the_answers_on_paper();
    a_step_quantises_as_ggml_does();
    for (size_t i = 0; i < sizeof heads / sizeof *heads; i++)
        for (size_t j = 0; j < sizeof tokens / sizeof *tokens; j++)
            threads_share_the_work_evenly(heads[i][0], heads[i][1], tokens[j]);
    scratch_does_not_grow_with_tokens_times_keys(1);
    scratch_does_not_grow_with_tokens_times_keys(128);
    return 0;
}
