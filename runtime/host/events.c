#include "host/events.h"

#include <errno.h>
#include <papi.h>
#include <stdio.h>

const char *events_start(void) {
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

void events_stop(void) {
    if (PAPI_is_initialized())
        PAPI_shutdown();
}

void events_library(char *name, size_t size) {
    snprintf(name, size, "PAPI %d.%d.%d", PAPI_VERSION_MAJOR(PAPI_VERSION),
             PAPI_VERSION_MINOR(PAPI_VERSION), PAPI_VERSION_REVISION(PAPI_VERSION));
}

static events_outcome outcome_of(int status) {
    if (status == PAPI_OK)
        return EVENTS_OK;
    const bool denied =
        status == PAPI_EPERM || (status == PAPI_ESYS && (errno == EPERM || errno == EACCES));
    return denied ? EVENTS_DENIED : EVENTS_ABSENT;
}

events_outcome event_set_open(event_set *set, const char *const *names, int count) {
    *set = PAPI_NULL;
    int status = PAPI_create_eventset(set);
    for (int i = 0, code = 0; i < count && status == PAPI_OK; i++) {
        status = PAPI_event_name_to_code(names[i], &code);
        if (status == PAPI_OK)
            status = PAPI_add_event(*set, code);
    }
    const events_outcome outcome = outcome_of(status);
    if (outcome != EVENTS_OK && *set != PAPI_NULL)
        event_set_close(*set);
    return outcome;
}

void event_set_close(event_set set) {
    PAPI_cleanup_eventset(set);
    PAPI_destroy_eventset(&set);
}

events_outcome event_set_count(event_set set, void (*work)(void *), void *context,
                               long long *values) {
    const int status = PAPI_start(set);
    if (status != PAPI_OK)
        return outcome_of(status);
    work(context);
    return outcome_of(PAPI_stop(set, values));
}
