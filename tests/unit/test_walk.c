/* What tiles of columns prefetch. */
#include "rotation/job.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { HEADS = 5, PAIRS = 48, ROW = 2 * PAIRS * 4, MAX_STRIDE = 3 * ROW, AHEAD = 7000 };
enum { TOKEN = HEADS * MAX_STRIDE };

/* Tiles of 32 and 16 pairs ask for each byte of the later token's rows once, and for no other. */
static void expect_every_row_once(ptrdiff_t stride) {
    static const char token[1];
    const rope_job job = {.src_head = stride, .heads = HEADS, .ahead = AHEAD};
    int asked[TOKEN] = {0};
    for (int i = 0, span = 32; i < PAIRS; i += span, span = 16) {
        rope_walk walk = rope_walk_from(&job, token, PAIRS, i, span, 4);
        for (int head = 0; head < HEADS; head++, walk.at += walk.step)
            for (int byte = 0; byte < 2 * span * 4; byte++) {
                const uintptr_t offset = walk.at + byte - ((uintptr_t)token + AHEAD);
                assert_true(offset < TOKEN);
                asked[offset % TOKEN]++;
            }
    }
    for (int byte = 0; byte < TOKEN; byte++)
        assert_int_equal(asked[byte], byte / stride < HEADS && byte % stride < ROW);
}

static void test_dense_rows(void **state) {
    (void)state;
    expect_every_row_once(ROW);
}

static void test_rows_with_gaps(void **state) {
    (void)state;
    expect_every_row_once(MAX_STRIDE);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_dense_rows),
                                       cmocka_unit_test(test_rows_with_gaps)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
