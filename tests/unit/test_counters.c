/* Counters through the real PAPI and the real perf_event_open, as far as this machine allows. */
#include "host/counters.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum { SLEEPS = 20, PAGES = 100, NOBODY = 65534 };

typedef struct {
    counters_status status;
    double counts[COUNTER_COUNT];
    int runs;
} report;

static void sleep_and_touch_pages(void *runs) {
    ++*(int *)runs;
    for (int i = 0; i < SLEEPS; i++)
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
        counters_measure(opened, sleep_and_touch_pages, &shared->runs, shared->counts);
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

static counters_status assert_true_or_explained(uid_t user) {
    static const double least[COUNTER_COUNT] = {
        [COUNTER_CYCLES] = PAGES,
        [COUNTER_INSTRUCTIONS] = PAGES,
        [COUNTER_CONTEXT_SWITCHES] = 0.5 * SLEEPS,
        [COUNTER_PAGE_FAULTS] = PAGES,
    };
    const report got = measure_in_child(user);
    json *result = json_new_map();
    counters_record(result, &got.status);
    const json *record = json_get(result, "counters");
    const char *reason = json_text_at(record, "reason"), *advice = json_text_at(record, "advice");
    print_message("%d passes. %s. %s\n", got.status.passes, reason, advice);
    assert_int_equal(got.runs, got.status.passes);
    for (int id = 0; id < COUNTER_COUNT; id++)
        if (got.status.fault[id] == FAULT_NONE) {
            print_message("%s: %.0f\n", got.status.event[id], got.counts[id]);
            assert_true(got.counts[id] >= least[id]);
        } else {
            assert_true(isnan(got.counts[id]));
            assert_non_null(strstr(reason, counter_names[id]));
            assert_true(*advice);
        }
    json_free(result);
    return got.status;
}

static void each_count_is_true_or_explained(void **state) {
    (void)state;
    assert_true_or_explained(getuid());
}

static void an_ordinary_user_gets_no_false_zero(void **state) {
    (void)state;
    assert_true_or_explained(getuid() ? getuid() : NOBODY);
}

static void linux_counts_where_papi_does_not_know_the_cpu(void **state) {
    (void)state;
    const counters_status with_papi = measure_in_child(getuid()).status;
    setenv("LIBPFM_FORCE_PMU", "perf", 1); /* leaves libpfm4 without a PMU for the core */
    const counters_status without = assert_true_or_explained(getuid());
    unsetenv("LIBPFM_FORCE_PMU");
    assert_true(*without.papi_error);
    for (int id = COUNTER_CONTEXT_SWITCHES; id <= COUNTER_PAGE_FAULTS; id++)
        if (with_papi.fault[id] == FAULT_NONE)
            assert_string_equal(without.source[id], "perf_event_open");
}

static void the_paranoid_level_is_the_kernels(void **state) {
    (void)state;
    FILE *file = fopen("/proc/sys/kernel/perf_event_paranoid", "re");
    char line[16] = "0";
    if (file) {
        assert_non_null(fgets(line, sizeof line, file));
        fclose(file);
    }
    assert_int_equal(measure_in_child(getuid()).status.paranoid_level, strtol(line, NULL, 10));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_count_is_true_or_explained),
        cmocka_unit_test(an_ordinary_user_gets_no_false_zero),
        cmocka_unit_test(linux_counts_where_papi_does_not_know_the_cpu),
        cmocka_unit_test(the_paranoid_level_is_the_kernels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
