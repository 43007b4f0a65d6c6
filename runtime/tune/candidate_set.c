#include "tune/candidate_set.h"

#include "candidates/generator.h"

const char *const outcome_names[] = {"skipped", "passed", "compile_error", "wrong",
                                     "overrun", "crash",  "timeout"};

/* The generator gets the targets with the best first. */
static json *new_request(const problem_list *problems, const target_list *targets) {
    json *request = json_new_map();
    json *list = json_set(request, "problems", json_new_list());
    for (int i = 0; i < problems->count; i++)
        json_append(list, json_share(problems->each[i].record));
    list = json_set(request, "targets", json_new_list());
    for (int i = targets->count - 1; i >= 0; i--)
        if (targets->each[i].status == TARGET_USABLE)
            json_append(list, json_new_text(targets->each[i].name));
    return request;
}

static candidate read_candidate(const build *built, target_list *targets,
                                const problem_list *problems, const json *entry) {
    const json *schedule = json_get(entry, "schedule");
    candidate one = {.entry = entry,
                     .solves = &problems->each[json_int_at(entry, "problem")],
                     .isa = targets_find(targets, json_text_at(json_get(entry, "axes"), "target")),
                     .is_fallback = !json_get(entry, "batch"),
                     .essential = json_number_at(entry, "batch") == 0};
    const built_batch *batch =
        one.is_fallback ? one.isa->base : &built->batches[json_int_at(entry, "batch")];
    const built_kernel *kernel = &batch->kernels[json_int_at(entry, "kernel")];
    one.kernel = (rope_kernel){.name = json_text_at(entry, "name"),
                               .run = kernel->run,
                               .target = batch_export(one.isa->base, "target"),
                               .helpers = batch_export(one.isa->base, one.solves->op->name)};
    for (int i = 0; i < json_length(schedule); i++)
        one.kernel.schedule[i] = (int)json_number(json_at(schedule, i));
    if (*kernel->fault)
        candidate_mark(&one, OUTCOME_COMPILE_ERROR, kernel->fault);
    return one;
}

bool candidate_set_build(candidate_set *made, const build_context *builder, const compiler *cc,
                         target_list *targets, const problem_list *problems, double last_start,
                         failure *why) {
    *made = (candidate_set){
        .manifest = generator_manifest(builder, "candidates", new_request(problems, targets), why)};
    if (!made->manifest ||
        !build_batches(&made->built, builder, cc, json_get(made->manifest, "batches"),
                       (build_plan){.last_start = last_start, .isolate = true}, why))
        return false;
    const json *entries = json_get(made->manifest, "candidates");
    made->count = json_length(entries);
    made->each = memory_zeroed(made->count, sizeof *made->each);
    for (int i = 0; i < made->count; i++)
        made->each[i] = read_candidate(&made->built, targets, problems, json_at(entries, i));
    return true;
}

void candidate_set_free(candidate_set *made) {
    json_free(made->manifest);
    build_free(&made->built);
    free(made->each);
}

void candidate_mark(candidate *one, outcome found, const char *detail) {
    one->outcome = found;
    snprintf(one->detail, sizeof one->detail, "%s", detail);
}

void candidate_blame(candidate *one, const child *ended) {
    candidate_mark(one, ended->end == CHILD_TIMED_OUT ? OUTCOME_TIMEOUT : OUTCOME_CRASH,
                   ended->cause);
}
