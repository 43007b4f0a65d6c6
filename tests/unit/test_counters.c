/* Counters through the real PAPI, as far as this machine allows. */
#include "host/counters.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum { NAPS = 20, PAGES = 100, NOBODY = 65534 };

typedef struct {
    counters_status status;
    double counts[COUNTER_COUNT];
    int runs;
} report;

static void nap_and_touch_pages(void *runs) {
    ++*(int *)runs;
    for (int i = 0; i < NAPS; i++)
        usleep(1000);
    for (int i = 0; i < PAGES; i++) {
        char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        *(volatile char *)page = 1;
        munmap(page, 1);
    }
}

static report measure_in_child(uid_t user) {
    report *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const pid_t child = fork();
    if (child == 0) {
        if (setuid(user) != 0)
            _exit(1);
        counters *opened = counters_open();
        counters_measure(opened, nap_and_touch_pages, &shared->runs, shared->counts);
        shared->status = counters_describe(opened);
        counters_close(opened);
        _exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    const report copy = *shared;
    munmap(shared, sizeof *shared);
    return copy;
}

static void assert_true_or_explained(uid_t user) {
    static const double least[COUNTER_COUNT] = {
        [COUNTER_CYCLES] = PAGES,
        [COUNTER_INSTRUCTIONS] = PAGES,
        [COUNTER_CONTEXT_SWITCHES] = 0.5 * NAPS,
        [COUNTER_PAGE_FAULTS] = PAGES,
    };
    const report got = measure_in_child(user);
    print_message("%s, %d passes. %s\n", got.status.library, got.status.passes, got.status.reason);
    assert_int_equal(got.runs, got.status.passes);
    for (int id = 0; id < COUNTER_COUNT; id++)
        if (got.status.available[id]) {
            print_message("%s: %.0f\n", got.status.event[id], got.counts[id]);
            assert_true(got.counts[id] >= least[id]);
        } else {
            assert_true(isnan(got.counts[id]));
            assert_true(strstr(got.status.reason, counter_names[id]) ||
                        strstr(got.status.reason, "counts nothing"));
            assert_true(*got.status.advice);
        }
}

static void each_count_is_true_or_explained(void **state) {
    (void)state;
    assert_true_or_explained(getuid());
}

static void an_ordinary_user_gets_no_false_zero(void **state) {
    (void)state;
    assert_true_or_explained(getuid() ? getuid() : NOBODY);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_count_is_true_or_explained),
        cmocka_unit_test(an_ordinary_user_gets_no_false_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
