/* Events counted by PAPI. This is the one file that talks to it. */
#include "base/text.h"
#include "host/events.h"

#include <errno.h>
#include <papi.h>
#include <stdio.h>

/* NULL, or why PAPI can count nothing. */
static const char *initialise(void) {
    const int version = PAPI_library_init(PAPI_VER_CURRENT);
    if (version != PAPI_VER_CURRENT) {
        const char *error = version < 0 ? PAPI_strerror(version) : NULL;
        return error ? error : "its library and its header differ in version";
    }
    /* Initialisation succeeds even when the one component that matters did not start. */
    const int index = PAPI_get_component_index("perf_event");
    const PAPI_component_info_t *component = index < 0 ? NULL : PAPI_get_component_info(index);
    if (!component)
        return "it was built without the perf_event component";
    return component->disabled ? component->disabled_reason : NULL;
}

void papi_stop(void) {
    if (PAPI_is_initialized())
        PAPI_shutdown();
}

void papi_start(counters_status *status) {
    snprintf(status->library, sizeof status->library, "PAPI %d.%d.%d",
             PAPI_VERSION_MAJOR(PAPI_VERSION), PAPI_VERSION_MINOR(PAPI_VERSION),
             PAPI_VERSION_REVISION(PAPI_VERSION));
    status->papi_is_old = PAPI_VERSION < PAPI_VERSION_NUMBER(7, 2, 0, 0); /* as in counters.c */
    const char *error = initialise();
    text_copy_valid(status->papi_error, sizeof status->papi_error, error ? error : "");
}

static counter_fault fault_of(int status) {
    if (status == PAPI_OK)
        return FAULT_NONE;
    const bool denied =
        status == PAPI_EPERM || (status == PAPI_ESYS && (errno == EPERM || errno == EACCES));
    return denied ? FAULT_DENIED : FAULT_ABSENT;
}

static void close_set(const event_set *set) {
    int handle = set->handles[0];
    PAPI_cleanup_eventset(handle);
    PAPI_destroy_eventset(&handle);
}

static counter_fault open_set(event_set *set, const core_pmu *pmu) {
    (void)pmu; /* an event's name says which PMU it is for */
    int handle = PAPI_NULL;
    int status = PAPI_create_eventset(&handle);
    for (int i = 0; i < set->count && status == PAPI_OK; i++) {
        int code = 0;
        status = PAPI_event_name_to_code(set->names[i], &code);
        if (status == PAPI_OK)
            status = PAPI_add_event(handle, code);
    }
    set->handles[0] = handle;
    const counter_fault fault = fault_of(status);
    if (fault && handle != PAPI_NULL)
        close_set(set);
    return fault;
}

static counter_fault count_set(const event_set *set, void (*work)(void *), void *context,
                               long long *values) {
    const int status = PAPI_start(set->handles[0]);
    if (status != PAPI_OK)
        return fault_of(status);
    work(context);
    return fault_of(PAPI_stop(set->handles[0], values));
}

const event_source papi_events = {"PAPI", open_set, close_set, count_set};
