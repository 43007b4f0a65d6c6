/* Counters against a PAPI that misbehaves to order. Its functions here override the library's. */
#include "base/memory.h"
#include "host/counters.h"
#include "host/known_loops.h"

#include <math.h>
#include <papi.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

static const struct {
    const char *name;
    counter_id id;
} events[] = {
    {"PAPI_TOT_CYC", COUNTER_CYCLES},
    {"perf::CYCLES", COUNTER_CYCLES},
    {"PAPI_TOT_INS", COUNTER_INSTRUCTIONS},
    {"perf::INSTRUCTIONS", COUNTER_INSTRUCTIONS},
    {"PAPI_L1_DCM", COUNTER_L1D_MISSES},
    {"PAPI_L3_TCM", COUNTER_LLC_MISSES},
    {"PAPI_BR_MSP", COUNTER_BRANCH_MISSES},
    {"perf::CONTEXT-SWITCHES:u=1:k=1", COUNTER_CONTEXT_SWITCHES},
    {"perf::PAGE-FAULTS", COUNTER_PAGE_FAULTS},
};

static const double true_counts[COUNTER_COUNT] = {1000, 3000, 40, 0, 7, 0, 2};

typedef struct {
    bool open;
    int count;
    counter_id ids[COUNTER_COUNT];
} fake_set;

typedef struct {
    PAPI_component_info_t component;
    bool no_presets;
    int add_status[COUNTER_COUNT], start_status;
    int registers;   /* a larger set is refused */
    int schedulable; /* a larger set is accepted, and reads 0 */
    double scale[COUNTER_COUNT];
    fake_set sets[COUNTER_COUNT + 2];
    bool work_ran;
    int runs;
} fake_papi;

static fake_papi papi;

int PAPI_library_init(int version) { return version; }
int PAPI_is_initialized(void) { return PAPI_LOW_LEVEL_INITED; }
void PAPI_shutdown(void) {}
int PAPI_get_component_index(const char *name) { return strcmp(name, "perf_event") ? -1 : 0; }
const PAPI_component_info_t *PAPI_get_component_info(int cidx) {
    return cidx == 0 ? &papi.component : NULL;
}

int PAPI_event_name_to_code(const char *in, int *out) {
    for (int i = 0; i < COUNT_OF(events); i++)
        if (strcmp(in, events[i].name) == 0 && !(papi.no_presets && strstr(in, "PAPI_"))) {
            *out = (int)events[i].id;
            return PAPI_OK;
        }
    return PAPI_ENOEVNT;
}

int PAPI_create_eventset(int *set) {
    for (*set = 0; papi.sets[*set].open;)
        assert_true(++*set < COUNT_OF(papi.sets));
    papi.sets[*set] = (fake_set){.open = true};
    return PAPI_OK;
}

int PAPI_add_event(int set, int code) {
    if (papi.add_status[code] != PAPI_OK)
        return papi.add_status[code];
    if (papi.sets[set].count == papi.registers)
        return PAPI_ECNFLCT;
    papi.sets[set].ids[papi.sets[set].count++] = (counter_id)code;
    return PAPI_OK;
}

int PAPI_cleanup_eventset(int set) {
    papi.sets[set].count = 0;
    return PAPI_OK;
}

int PAPI_destroy_eventset(int *set) {
    assert_true(papi.sets[*set].open);
    papi.sets[*set].open = false;
    *set = PAPI_NULL;
    return PAPI_OK;
}

int PAPI_start(int set) {
    assert_true(papi.sets[set].open);
    papi.work_ran = false;
    return papi.start_status;
}

int PAPI_stop(int set, long long *values) {
    const fake_set *stopped = &papi.sets[set];
    for (int i = 0; i < stopped->count; i++) {
        const counter_id id = stopped->ids[i];
        const double count = papi.work_ran ? true_counts[id] : known_loops[id].expected;
        values[i] = stopped->count > papi.schedulable ? 0 : (long long)(count * papi.scale[id]);
    }
    return PAPI_OK;
}

static int reset(void **state) {
    (void)state;
    papi = (fake_papi){.registers = COUNTER_COUNT, .schedulable = COUNTER_COUNT};
    for (int id = 0; id < COUNTER_COUNT; id++)
        papi.scale[id] = 1;
    return 0;
}

static void work(void *unused) {
    (void)unused;
    papi.work_ran = true;
    papi.runs++;
}

/* `expected` has a character for each counter: + for its true count and - for NAN. */
static void assert_counts(counters *opened, const char *expected) {
    double counts[COUNTER_COUNT];
    counters_measure(opened, work, NULL, counts);
    char got[COUNTER_COUNT + 1] = "???????";
    for (int id = 0; id < COUNTER_COUNT; id++)
        if (isnan(counts[id]))
            got[id] = '-';
        else if (counts[id] == true_counts[id])
            got[id] = '+';
    assert_string_equal(got, expected);
}

static counters_status measure(const char *expected) {
    counters *opened = counters_open();
    assert_counts(opened, expected);
    const counters_status status = counters_describe(opened);
    counters_close(opened);
    assert_int_equal(papi.runs, status.passes);
    for (int id = 0; id < COUNTER_COUNT; id++)
        assert_int_equal(status.available[id], expected[id] == '+');
    for (int set = 0; set < COUNT_OF(papi.sets); set++)
        assert_false(papi.sets[set].open);
    return status;
}

static void a_sound_machine_takes_one_pass(void **state) {
    (void)state;
    const counters_status status = measure("+++++++");
    assert_int_equal(status.passes, 1);
    assert_string_equal(status.reason, "");
    assert_string_equal(status.advice, "");
}

static void few_registers_take_more_passes(void **state) {
    (void)state;
    papi.registers = 2;
    assert_int_equal(measure("+++++++").passes, 4);
}

static void a_set_that_is_never_scheduled_is_split(void **state) {
    (void)state;
    papi.schedulable = 3;
    assert_int_equal(measure("+++++++").passes, 3);
}

static void generic_events_stand_in_for_presets(void **state) {
    (void)state;
    papi.no_presets = true;
    const counters_status status = measure("++---++");
    assert_string_equal(status.event[COUNTER_CYCLES], "perf::CYCLES");
    assert_non_null(strstr(status.reason, "l1d_misses, llc_misses, branch_misses: not offered"));
}

static void a_disabled_component_gives_its_reason(void **state) {
    (void)state;
    papi.component = (PAPI_component_info_t){.disabled = 1, .disabled_reason = "no default PMU"};
    assert_non_null(strstr(measure("-------").reason, "no default PMU"));
}

static void a_refused_start_is_a_matter_of_permission(void **state) {
    (void)state;
    papi.start_status = PAPI_EPERM;
    assert_non_null(strstr(measure("-------").advice, "perf_event_paranoid"));
}

static void every_fault_is_explained_in_full(void **state) {
    (void)state;
    papi.scale[COUNTER_CYCLES] = 0;
    papi.scale[COUNTER_INSTRUCTIONS] = 16;
    papi.scale[COUNTER_L1D_MISSES] = -1;
    papi.scale[COUNTER_BRANCH_MISSES] = 1e6;
    papi.add_status[COUNTER_LLC_MISSES] = PAPI_ENOEVNT;
    papi.add_status[COUNTER_CONTEXT_SWITCHES] = papi.add_status[COUNTER_PAGE_FAULTS] = PAPI_EPERM;
    const counters_status status = measure("-------");
    assert_string_equal(status.reason,
                        "llc_misses: not offered by this CPU, hypervisor or PAPI; "
                        "context_switches, page_faults: permission denied; "
                        "cycles, instructions, l1d_misses, branch_misses: miscounted a known loop");
    assert_non_null(strstr(status.advice, "`perf stat`"));
}

static void counts_that_go_wrong_later_are_discarded(void **state) {
    static const struct {
        counter_id id;
        double scale;
        const char *expected;
    } faults[] = {
        {COUNTER_CYCLES, 0, "-++++++"},       {COUNTER_INSTRUCTIONS, 300, "--+++++"},
        {COUNTER_L1D_MISSES, 1e6, "++-++++"}, {COUNTER_BRANCH_MISSES, 1e3, "++++-++"},
        {COUNTER_PAGE_FAULTS, -1, "++++++-"},
    };
    (void)state;
    counters *opened = counters_open();
    for (int i = 0; i < COUNT_OF(faults); i++) {
        papi.scale[faults[i].id] = faults[i].scale;
        assert_counts(opened, faults[i].expected);
        papi.scale[faults[i].id] = 1;
    }
    papi.start_status = PAPI_ECNFLCT;
    assert_counts(opened, "-------");
    counters_close(opened);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_sound_machine_takes_one_pass, reset),
        cmocka_unit_test_setup(few_registers_take_more_passes, reset),
        cmocka_unit_test_setup(a_set_that_is_never_scheduled_is_split, reset),
        cmocka_unit_test_setup(generic_events_stand_in_for_presets, reset),
        cmocka_unit_test_setup(a_disabled_component_gives_its_reason, reset),
        cmocka_unit_test_setup(a_refused_start_is_a_matter_of_permission, reset),
        cmocka_unit_test_setup(every_fault_is_explained_in_full, reset),
        cmocka_unit_test_setup(counts_that_go_wrong_later_are_discarded, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
