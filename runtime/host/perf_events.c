/* Events counted by Linux itself, for what PAPI cannot count. A set is one group of events. */
#include "host/events.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LOAD_MISSES = PERF_COUNT_HW_CACHE_OP_READ << 8 | PERF_COUNT_HW_CACHE_RESULT_MISS << 16,
    PMU_TYPE_SHIFT = 32, /* older headers lack PERF_PMU_TYPE_SHIFT */
    ANY_CPU = -1,
    NO_LEADER = -1,
};

typedef struct {
    unsigned type, config;
    bool in_kernel; /* it happens there, and counting it needs more permission */
} generic_event;

static const generic_event generic_events[COUNTER_COUNT] = {
    [COUNTER_CYCLES] = {PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES},
    [COUNTER_INSTRUCTIONS] = {PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_INSTRUCTIONS},
    [COUNTER_L1D_MISSES] = {PERF_TYPE_HW_CACHE, .config = PERF_COUNT_HW_CACHE_L1D | LOAD_MISSES},
    [COUNTER_LLC_MISSES] = {PERF_TYPE_HW_CACHE, .config = PERF_COUNT_HW_CACHE_LL | LOAD_MISSES},
    [COUNTER_BRANCH_MISSES] = {PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_BRANCH_MISSES},
    [COUNTER_CONTEXT_SWITCHES] = {PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CONTEXT_SWITCHES,
                                  .in_kernel = true},
    [COUNTER_PAGE_FAULTS] = {PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS},
};

/* What the group's leader gives when it is read. */
typedef struct {
    uint64_t count, ns_enabled, ns_running, values[COUNTER_COUNT];
} group_reading;

static int open_attributes(struct perf_event_attr attributes, int cpu_number, int leader) {
    const pid_t this_thread = 0;
    return (int)syscall(SYS_perf_event_open, &attributes, this_thread, cpu_number, leader,
                        (unsigned long)PERF_FLAG_FD_CLOEXEC);
}

/* A file descriptor, or -1 and errno. */
static int open_event(const generic_event *event, const core_pmu *pmu, int leader) {
    const struct perf_event_attr plain = {
        .size = sizeof plain,
        .type = event->type,
        .config = event->config,
        .read_format =
            PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .disabled = leader == NO_LEADER,
        .pinned = leader == NO_LEADER, /* never multiplexed */
        .exclude_kernel = !event->in_kernel,
        .exclude_hv = !event->in_kernel,
        .exclude_guest = true, /* Apple's cores refuse an event without it */
    };
    const bool hybrid = *pmu->name;
    if (hybrid && event->type != PERF_TYPE_SOFTWARE) {
        struct perf_event_attr typed = plain;
        typed.config |= (uint64_t)pmu->type << PMU_TYPE_SHIFT;
        const int descriptor = open_attributes(typed, pmu->cpu_number, leader);
        if (descriptor >= 0)
            return descriptor;
        /* Arm's driver takes no PMU type before Linux 6.6, and goes by the CPU alone. */
    }
    return open_attributes(plain, hybrid ? pmu->cpu_number : ANY_CPU, leader);
}

static void close_set(const event_set *set) {
    for (int i = 0; i < set->count; i++)
        close(set->handles[i]);
}

static counter_fault open_set(event_set *set, const core_pmu *pmu) {
    for (int i = 0; i < set->count; i++) {
        set->handles[i] =
            open_event(&generic_events[set->ids[i]], pmu, i == 0 ? NO_LEADER : set->handles[0]);
        if (set->handles[i] < 0) {
            const bool denied = errno == EACCES || errno == EPERM;
            set->count = i;
            close_set(set);
            return denied ? FAULT_DENIED : FAULT_ABSENT;
        }
    }
    return FAULT_NONE;
}

static counter_fault count_set(const event_set *set, void (*work)(void *), void *context,
                               long long *values) {
    const int leader = set->handles[0];
    const size_t size = offsetof(group_reading, values) + (size_t)set->count * sizeof(uint64_t);
    group_reading before = {0}, after = {0};
    /* A group that found no free registers reads as empty until it is enabled again. */
    if (ioctl(leader, PERF_EVENT_IOC_ENABLE, 0) != 0)
        return FAULT_MISCOUNTED;
    bool read_whole = read(leader, &before, size) == (ssize_t)size;
    work(context);
    read_whole = read_whole && read(leader, &after, size) == (ssize_t)size;
    ioctl(leader, PERF_EVENT_IOC_DISABLE, 0);

    /* The times differ if the thread spent a while on another core. */
    if (!read_whole || after.ns_running - before.ns_running != after.ns_enabled - before.ns_enabled)
        return FAULT_MISCOUNTED;
    for (int i = 0; i < set->count; i++)
        values[i] = (long long)(after.values[i] - before.values[i]);
    return FAULT_NONE;
}

const event_source perf_events = {"perf_event_open", open_set, close_set, count_set};
