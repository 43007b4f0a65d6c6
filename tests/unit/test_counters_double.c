/* Counters against doubles of PAPI and of Linux, which fail as each test asks. The functions here
 * take the place of the libraries' own. */
#include "base/memory.h"
#include "base/text.h"
#include "host/counters.h"
#include "host/events.h"
#include "host/kernel_files.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <math.h>
#include <papi.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cmocka.h>

/* PAPI knows an event if its word is in papi.offers. */
static const struct {
    const char *name, *word;
    counter_id id;
} events[] = {
    {"PAPI_TOT_CYC", "presets", COUNTER_CYCLES},
    {"PAPI_TOT_INS", "presets", COUNTER_INSTRUCTIONS},
    {"PAPI_L1_DCM", "presets", COUNTER_L1D_MISSES},
    {"PAPI_L3_TCM", "presets", COUNTER_LLC_MISSES},
    {"PAPI_BR_MSP", "presets", COUNTER_BRANCH_MISSES},
    {"perf::CYCLES", "perf", COUNTER_CYCLES},
    {"perf::INSTRUCTIONS", "perf", COUNTER_INSTRUCTIONS},
    {"perf::CONTEXT-SWITCHES:u=1:k=1", "perf", COUNTER_CONTEXT_SWITCHES},
    {"perf::PAGE-FAULTS", "perf", COUNTER_PAGE_FAULTS},
    {"DATA_CACHE_REFILLS_FROM_SYSTEM:LS_MABRESP_LCL_DRAM:LS_MABRESP_RMT_DRAM", "zen2",
     COUNTER_LLC_MISSES},
    {"adl_glc::CPU_CLK_UNHALTED:THREAD_P", "adl", COUNTER_CYCLES},
    {"adl_grt::CPU_CLK_UNHALTED:CORE_P", "adl", COUNTER_CYCLES},
    {"adl_grt::INST_RETIRED:ANY_P", "adl", COUNTER_INSTRUCTIONS},
    {"adl_grt::LONGEST_LAT_CACHE:MISS", "adl", COUNTER_LLC_MISSES},
    {"adl_grt::BR_MISP_RETIRED:ALL_BRANCHES", "adl", COUNTER_BRANCH_MISSES},
};

static const double true_counts[COUNTER_COUNT] = {1000, 3000, 40, 0, 7, 0, 2};

typedef struct {
    bool open;
    int count;
    counter_id ids[COUNTER_COUNT];
} fake_set;

typedef struct {
    PAPI_component_info_t component;
    const char *offers;
    int add_status[COUNTER_COUNT], start_status;
    int registers;   /* a larger set is refused */
    int schedulable; /* a larger set is accepted, and reads 0 */
    double scale[COUNTER_COUNT];
    fake_set sets[COUNTER_COUNT + 2];
    int runs;
} fake_papi;

static fake_papi papi;
static bool measuring; /* the work is being counted, and not a known loop */

int PAPI_library_init(int version) { return version; }
int PAPI_is_initialized(void) { return PAPI_LOW_LEVEL_INITED; }
void PAPI_shutdown(void) {}
int PAPI_get_component_index(const char *name) { return strcmp(name, "perf_event") ? -1 : 0; }
const PAPI_component_info_t *PAPI_get_component_info(int cidx) {
    return cidx == 0 ? &papi.component : NULL;
}

int PAPI_event_name_to_code(const char *in, int *out) {
    for (int i = 0; i < COUNT_OF(events); i++)
        if (strcmp(in, events[i].name) == 0 && text_among(events[i].word, papi.offers)) {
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
    return papi.start_status;
}

int PAPI_stop(int set, long long *values) {
    const fake_set *stopped = &papi.sets[set];
    for (int i = 0; i < stopped->count; i++) {
        const counter_id id = stopped->ids[i];
        const double count = measuring ? true_counts[id] : known_loops[id].expected;
        values[i] = stopped->count > papi.schedulable ? 0 : (long long)(count * papi.scale[id]);
    }
    return PAPI_OK;
}

typedef struct {
    const char *offers; /* for each counter, + or - */
    int refusal;        /* the errno for the others */
    int paranoid_level;
    core_pmu pmu;
    bool takes_pmu_type;
    bool thread_migrates;
    fake_set groups[256]; /* by the leader's descriptor */
} fake_kernel;

static fake_kernel kernel;

core_pmu core_pmu_find(const char *devices, int cpu_number) {
    (void)devices, (void)cpu_number;
    return kernel.pmu;
}

char *kernel_file_text(const char *path) { return text_format("%.0s", path); }

long long kernel_file_number(const char *path, long long otherwise) {
    return strstr(path, "perf_event_paranoid") ? kernel.paranoid_level : otherwise;
}

static counter_id counter_of(const struct perf_event_attr *attributes) {
    static const uint32_t codes[COUNTER_COUNT][2] = {{0, 0}, {0, 1}, {3, 0x10000}, {3, 0x10002},
                                                     {0, 5}, {1, 3}, {1, 2}}; /* type, config */
    counter_id id = 0;
    while (codes[id][0] != attributes->type || codes[id][1] != (uint32_t)attributes->config)
        assert_true(++id < COUNTER_COUNT);
    return id;
}

long syscall(long number, ...) { // NOLINT(readability-inconsistent-declaration-parameter-name)
    assert_int_equal(number, SYS_perf_event_open);
    va_list arguments;
    va_start(arguments, number);
    const struct perf_event_attr *attributes = va_arg(arguments, struct perf_event_attr *);
    const pid_t thread = va_arg(arguments, pid_t);
    const int cpu_number = va_arg(arguments, int);
    const int leader = va_arg(arguments, int);
    va_end(arguments);
    assert_int_equal(thread, 0);
    assert_int_equal(cpu_number, *kernel.pmu.name ? kernel.pmu.cpu_number : -1);

    const counter_id id = counter_of(attributes);
    const bool typed = kernel.takes_pmu_type && attributes->type != PERF_TYPE_SOFTWARE;
    if (kernel.offers[id] != '+' || attributes->config >> 32 != (typed ? kernel.pmu.type : 0)) {
        errno = kernel.refusal;
        return -1;
    }
    const int descriptor = memfd_create("event", 0);
    if (descriptor < 0 || descriptor >= COUNT_OF(kernel.groups))
        abort(); /* descriptors leak */
    kernel.groups[descriptor].count = 0;
    fake_set *group = &kernel.groups[leader < 0 ? descriptor : leader];
    group->ids[group->count++] = id;
    return descriptor;
}

/* Writes what the group gives when it is next read twice: before the work, and after it. */
int ioctl(int leader, unsigned long request, ...) { // NOLINT(readability-inconsistent-*)
    if (request != PERF_EVENT_IOC_ENABLE)
        return 0;
    const fake_set *group = &kernel.groups[leader];
    uint64_t before[3 + COUNTER_COUNT] = {group->count, 50, 40};
    uint64_t after[3 + COUNTER_COUNT] = {group->count, 150, kernel.thread_migrates ? 90 : 140};
    for (int i = 0; i < group->count; i++) {
        const counter_id id = group->ids[i];
        before[3 + i] = 777;
        after[3 + i] = 777 + (uint64_t)(measuring ? true_counts[id] : known_loops[id].expected);
    }
    const size_t size = (3 + (size_t)group->count) * sizeof(uint64_t);
    assert_int_equal(pwrite(leader, before, size, 0), size);
    assert_int_equal(pwrite(leader, after, size, (off_t)size), size);
    return (int)lseek(leader, 0, SEEK_SET);
}

static int reset(void **state) {
    (void)state;
    papi = (fake_papi){
        .offers = "presets perf", .registers = COUNTER_COUNT, .schedulable = COUNTER_COUNT};
    for (int id = 0; id < COUNTER_COUNT; id++)
        papi.scale[id] = 1;
    kernel = (fake_kernel){.offers = "-------", .refusal = ENOENT, .paranoid_level = 2};
    return 0;
}

static void work(void *unused) {
    (void)unused;
    papi.runs++;
}

/* `expected` has a character for each counter: + for its true count and - for NAN. */
static void assert_counts(counters *opened, const char *expected) {
    double counts[COUNTER_COUNT];
    measuring = true;
    counters_measure(opened, work, NULL, counts);
    measuring = false;
    char got[COUNTER_COUNT + 1] = "???????";
    for (int id = 0; id < COUNTER_COUNT; id++)
        if (isnan(counts[id]))
            got[id] = '-';
        else if (counts[id] == true_counts[id])
            got[id] = '+';
    assert_string_equal(got, expected);
}

/* What the result says of the counters after the last call of `measure`. */
static json *result;

static const char *recorded(const char *key) {
    return json_text_at(json_get(result, "counters"), key);
}

static const char *recorded_for(counter_id id, const char *key) {
    return json_text(json_at(json_get(json_get(result, "counters"), key), (int)id));
}

static int forget_result(void **state) {
    (void)state;
    json_free(result);
    result = NULL;
    return 0;
}

/* Returns the number of passes. */
static int measure(const char *expected) {
    papi.runs = 0;
    counters *opened = counters_open();
    assert_counts(opened, expected);
    const counters_status status = counters_describe(opened);
    counters_close(opened);
    forget_result(NULL);
    result = json_new_map();
    counters_record(result, &status);
    assert_int_equal(papi.runs, status.passes);
    for (counter_id id = 0; id < COUNTER_COUNT; id++) {
        const bool explained = strstr(recorded("reason"), counter_names[id]) != NULL;
        assert_int_equal(explained, expected[id] == '-');
    }
    for (int set = 0; set < COUNT_OF(papi.sets); set++)
        assert_false(papi.sets[set].open);
    return status.passes;
}

static void disable_papi(void) {
    papi.component = (PAPI_component_info_t){.disabled = 1, .disabled_reason = "no default PMU"};
}

static void a_working_machine_takes_one_pass(void **state) {
    (void)state;
    assert_int_equal(measure("+++++++"), 1);
    assert_string_equal(recorded_for(COUNTER_CYCLES, "sources"), "PAPI");
    assert_string_equal(recorded("advice"), "");
}

static void few_registers_take_more_passes(void **state) {
    (void)state;
    papi.registers = 2;
    assert_int_equal(measure("+++++++"), 4);
}

static void a_set_that_is_never_scheduled_is_split(void **state) {
    (void)state;
    papi.schedulable = 3;
    assert_int_equal(measure("+++++++"), 3);
}

static void other_events_stand_in_for_presets(void **state) {
    (void)state;
    papi.offers = "perf zen2";
    kernel.offers = "+++-+++";
    assert_int_equal(measure("+++++++"), 2);
    assert_string_equal(recorded_for(COUNTER_CYCLES, "events"), "perf::CYCLES");
    assert_string_equal(recorded_for(COUNTER_LLC_MISSES, "sources"), "PAPI");
    assert_string_equal(recorded_for(COUNTER_L1D_MISSES, "sources"), "perf_event_open");
}

static void each_core_of_alder_lake_gets_its_own_events(void **state) {
    (void)state;
    papi.offers = "presets perf adl";
    kernel.pmu = (core_pmu){"cpu_core", 4, 0};
    measure("+----++");
    assert_string_equal(recorded_for(COUNTER_CYCLES, "events"),
                        "adl_glc::CPU_CLK_UNHALTED:THREAD_P");
    kernel.pmu = (core_pmu){"cpu_atom", 10, 16};
    measure("++-++++");
    assert_string_equal(recorded_for(COUNTER_CYCLES, "events"), "adl_grt::CPU_CLK_UNHALTED:CORE_P");
    assert_string_equal(recorded_for(COUNTER_L1D_MISSES, "faults"), "absent");
    assert_non_null(strstr(recorded("advice"), "nothing is known"));
}

static void linux_counts_on_a_cpu_that_papi_lacks(void **state) {
    static const struct {
        core_pmu pmu;
        bool takes_pmu_type;
    } machines[] = {
        {{"", 0, 3}, false},
        {{"cpu_atom", 10, 16}, true},
        {{"cpu_lowpower", 11, 20}, true},
        {{"armv8_cortex_a76", 9, 4}, false},
    };
    (void)state;
    disable_papi();
    kernel.offers = "+++++++";
    for (int i = 0; i < COUNT_OF(machines); i++) {
        kernel.pmu = machines[i].pmu;
        kernel.takes_pmu_type = machines[i].takes_pmu_type;
        assert_int_equal(measure("+++++++"), 1);
        assert_string_equal(recorded_for(COUNTER_CYCLES, "sources"), "perf_event_open");
        assert_string_equal(recorded("library_error"), "no default PMU");
    }
    kernel.thread_migrates = true;
    measure("-------");
}

static void advice_fits_the_cause(void **state) {
    static const struct {
        int paranoid_level, refusal;
        const char *offers, *advice;
    } cases[] = {
        {3, EACCES, "+++++++", ""},
        {3, EACCES, "-------", "set kernel.perf_event_paranoid to 1"},
        {2, EACCES, "+++++-+", "set kernel.perf_event_paranoid to 1, or run with CAP_PERFMON"},
        {2, EPERM, "-------",
         "allow perf_event_open in the container's or the system's security policy"},
        {2, ENOENT, "-----++",
         "use bare metal or a guest with a virtual PMU, and a kernel that knows this CPU"},
        {3, ENOENT, "+++-+++",
         "on AMD Zen, llc_misses needs PAPI, which needs kernel.perf_event_paranoid below 3"},
    };
    (void)state;
    disable_papi();
    for (int i = 0; i < COUNT_OF(cases); i++) {
        kernel.paranoid_level = cases[i].paranoid_level;
        kernel.refusal = cases[i].refusal;
        kernel.offers = cases[i].offers;
        measure(cases[i].offers);
        assert_string_equal(recorded("advice"), cases[i].advice);
    }
}

static void a_refused_start_is_a_matter_of_permission(void **state) {
    (void)state;
    papi.start_status = PAPI_EPERM;
    measure("-------");
    assert_string_equal(recorded_for(COUNTER_CYCLES, "faults"), "denied");
}

static void every_fault_is_explained_in_full(void **state) {
    (void)state;
    papi.scale[COUNTER_CYCLES] = 0;
    papi.scale[COUNTER_INSTRUCTIONS] = 16;
    papi.scale[COUNTER_L1D_MISSES] = -1;
    papi.scale[COUNTER_BRANCH_MISSES] = 1e6;
    papi.add_status[COUNTER_LLC_MISSES] = PAPI_ENOEVNT;
    papi.add_status[COUNTER_CONTEXT_SWITCHES] = papi.add_status[COUNTER_PAGE_FAULTS] = PAPI_EPERM;
    measure("-------");
    assert_string_equal(recorded("reason"),
                        "llc_misses: not offered by this CPU, hypervisor, kernel or PAPI; "
                        "cycles, instructions, l1d_misses, branch_misses: miscounted a known loop; "
                        "context_switches, page_faults: permission denied");
    assert_non_null(strstr(recorded("advice"), "`perf stat`"));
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
    const counters_status faultless = counters_describe(opened);
    for (int i = 0; i < COUNT_OF(faults); i++) {
        papi.scale[faults[i].id] = faults[i].scale;
        assert_counts(opened, faults[i].expected);
        papi.scale[faults[i].id] = 1;
    }
    const counters_status status = counters_describe(opened);
    papi.start_status = PAPI_ECNFLCT;
    assert_counts(opened, "-------");
    counters_close(opened);

    result = json_new_map();
    counters_record(result, &status);
    counters_record(result, &faultless);
    assert_string_equal(recorded("reason"), "cycles, instructions, l1d_misses, branch_misses, "
                                            "page_faults: some counts were lost or impossible");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, reset, forget_result)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_working_machine_takes_one_pass),
        TEST(few_registers_take_more_passes),
        TEST(a_set_that_is_never_scheduled_is_split),
        TEST(other_events_stand_in_for_presets),
        TEST(each_core_of_alder_lake_gets_its_own_events),
        TEST(linux_counts_on_a_cpu_that_papi_lacks),
        TEST(advice_fits_the_cause),
        TEST(a_refused_start_is_a_matter_of_permission),
        TEST(every_fault_is_explained_in_full),
        TEST(counts_that_go_wrong_later_are_discarded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
