#include "tune/field.h"

#include "base/memory.h"
#include "candidates/generator.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const outcome_names[] = {"skipped", "passed", "compile_error", "wrong",
                                     "overrun", "crash",  "timeout"};

static json *new_request(field_request request) {
    json *asked = json_new_map();
    json *problems = json_set(asked, "problems", json_new_list());
    for (int i = 0; i < request.problem_count; i++)
        json_append(problems, problem_record(&request.problems[i]));
    json *targets = json_set(asked, "targets", json_new_list());
    for (int i = request.targets->count - 1; i >= 0; i--)
        if (request.targets->each[i].status == TARGET_USABLE)
            json_append(targets, json_new_text(request.targets->each[i].name));
    return asked;
}

static candidate read_candidate(const field *made, field_request request, const json *entry) {
    const json *axes = json_get(entry, "axes");
    candidate one = {.entry = entry,
                     .posed = &request.problems[json_int_at(entry, "problem")],
                     .isa = targets_find(request.targets, json_text_at(axes, "target")),
                     .general = !json_get(entry, "batch"),
                     .place = json_int_at(entry, "place")};
    const built_batch *batch =
        one.general ? one.isa->general : &made->built.batches[json_int_at(entry, "batch")];
    const built_kernel *built = &batch->kernels[json_int_at(entry, "kernel")];
    one.kernel = (rope_kernel){.name = json_text_at(entry, "name"),
                               .run = built->run,
                               .target = one.isa->general->target,
                               .op = one.posed->what.op,
                               .block = json_int_at(axes, "block"),
                               .tabled = strcmp(json_text_at(axes, "trig"), "table") == 0,
                               .weave = json_int_at(axes, "weave")};
    if (*built->fault) {
        one.outcome = OUTCOME_COMPILE_ERROR;
        snprintf(one.detail, sizeof one.detail, "%s", built->fault);
    }
    return one;
}

static int by_promise(const void *left, const void *right) {
    const candidate *a = left, *b = right;
    if (a->general != b->general)
        return b->general - a->general;
    if (a->isa != b->isa)
        return a->isa > b->isa ? -1 : 1;
    return a->place != b->place ? a->place - b->place
                                : (a->posed > b->posed) - (a->posed < b->posed);
}

bool field_build(field *made, field_request request, double last_start, failure *why) {
    *made = (field){
        generator_manifest(request.shop, "candidates", new_request(request), why), {0}, NULL, 0};
    if (!made->manifest ||
        !build_batches(&made->built, request.shop, request.cc, json_get(made->manifest, "batches"),
                       (build_plan){.last_start = last_start, .isolate = true}, why))
        return false;
    const json *entries = json_get(made->manifest, "candidates");
    made->count = json_length(entries);
    made->each = memory_zeroed(made->count, sizeof *made->each);
    for (int i = 0; i < made->count; i++)
        made->each[i] = read_candidate(made, request, json_at(entries, i));
    qsort(made->each, made->count, sizeof *made->each, by_promise);
    return true;
}

void field_free(field *made) {
    json_free(made->manifest);
    build_free(&made->built);
    free(made->each);
    *made = (field){0};
}

void candidate_blame(candidate *one, const child *ended) {
    one->outcome = ended->end == CHILD_TIMED_OUT ? OUTCOME_TIMEOUT : OUTCOME_CRASH;
    snprintf(one->detail, sizeof one->detail, "%s", ended->cause);
}
