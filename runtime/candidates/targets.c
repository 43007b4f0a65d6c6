#include "candidates/targets.h"

#include "base/text.h"
#include "candidates/generator.h"

#include <string.h>
#include <sys/utsname.h>

static void find_status(probed_target *one) {
    const rope_target *target = batch_export(one->base, "target");
    const char *reason = one->base->kernels[0].fault;
    if (*reason) {
        one->status = TARGET_FAILED;
    } else if (!target) {
        one->status = TARGET_TOO_OLD;
        reason = "the compiler is too old for it";
    } else if (!target->supported()) {
        one->status = TARGET_ABSENT;
        reason = "this CPU or its OS lacks it";
    }
    snprintf(one->reason, sizeof one->reason, "%s", reason);
}

static bool apply_ceiling(target_list *found, const char *ceiling, failure *why) {
    const probed_target *last = targets_find(found, ceiling);
    if (!last) {
        const char *names[MAX_TARGETS];
        for (int i = 0; i < found->count; i++)
            names[i] = found->each[i].name;
        AUTO_FREE char *known = text_join(names, found->count);
        return fail(why, FAILED_INPUT, "--max-isa %s: choose from %s", ceiling, known);
    }
    for (probed_target *one = found->each; one < found->each + found->count; one++)
        if (one > last && one->status == TARGET_USABLE) {
            one->status = TARGET_CAPPED;
            snprintf(one->reason, sizeof one->reason, "above --max-isa %s", ceiling);
        }
    return true;
}

bool targets_probe(target_list *found, const build_context *builder, const compiler *cc,
                   const char *ceiling, failure *why) {
    struct utsname system;
    uname(&system);
    json *request = json_new_map();
    json_set(request, "arch", json_new_text(system.machine));
    AUTO_JSON json *manifest = generator_manifest(builder, "targets", request, why);
    const json *batches = json_get(manifest, "batches");
    *found = (target_list){.count = json_length(batches)};
    snprintf(found->templates, sizeof found->templates, "%s", json_text_at(manifest, "templates"));
    if (!manifest || !build_batches(&found->built, builder, cc, batches, (build_plan){0}, why))
        return false;
    for (int i = 0; i < found->count; i++) {
        probed_target *one = &found->each[i];
        snprintf(one->name, sizeof one->name, "%s", json_text_at(json_at(batches, i), "target"));
        one->base = &found->built.batches[i];
        find_status(one);
    }
    if (found->each[0].status != TARGET_USABLE)
        return fail(why, FAILED_RUN,
                    "the compiler %s cannot build portable C (%s); name another with --cc",
                    cc->command, found->each[0].reason);
    return !ceiling || apply_ceiling(found, ceiling, why);
}

void targets_free(target_list *found) { build_free(&found->built); }

probed_target *targets_find(target_list *found, const char *name) {
    for (int i = 0; i < found->count; i++)
        if (strcmp(found->each[i].name, name) == 0)
            return &found->each[i];
    return NULL;
}

json *targets_record(const target_list *found) {
    static const char *const names[] = {"usable", "absent", "too_old", "capped", "failed"};
    json *list = json_new_list();
    for (const probed_target *one = found->each; one < found->each + found->count; one++) {
        json *record = json_append(list, json_new_map());
        json_set(record, "name", json_new_text(one->name));
        json_set(record, "status", json_new_text(names[one->status]));
        json_set(record, "reason", json_new_text(*one->reason ? one->reason : NULL));
    }
    return list;
}
