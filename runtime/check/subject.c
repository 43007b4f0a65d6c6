#include "check/subject.h"

#include "lib/apply.h"

rope_status subject_init(subject who, rope_plan *plan, const rope_spec *spec, void *table) {
    if (!who.kernel)
        return who.header->init(plan, spec, table);
    const rope_status status = rope_prepare(plan, spec);
    if (status == ROPE_OK) {
        rope_force(plan, who.kernel);
        rope_attach_table(plan, spec, table);
    }
    return status;
}

size_t subject_table_bytes(subject who, const rope_spec *spec) {
    if (!who.kernel)
        return who.header->table_bytes(spec);
    rope_plan plan;
    return subject_init(who, &plan, spec, NULL) == ROPE_OK ? rope_plan_table_bytes(&plan, spec) : 0;
}

apply_function *subject_apply(subject who) {
    return who.kernel ? rope_apply_part : who.header->apply_part;
}
