#include "ops/problems.h"

#include "base/memory.h"
#include "base/names.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define LIST_OPERATION(name) &name##_operation,
const operation *const operations[OPERATION_COUNT] = {ROPE_OPERATIONS(LIST_OPERATION)};

const option_info problem_options[] = {
    {"dtype", "LIST", "f32, f16, bf16 (default: all)"},
    {"ops", "LIST", "the calls to tune, such as rotate,attention; or all"},
    {"tokens", "LIST", "the sizes of call to tune apart (default: 1,16,512,4096)"},
    {"cache-dtype", "LIST", "of the KV cache: f32, f16, bf16, q8_0, q4_0 (default: f16)"},
    {"keys", "LIST", "the lengths of the KV cache to tune apart (default: up to 8192)"},
    {0},
};

const operation *operation_named(const char *name) {
    for (int i = 0; i < OPERATION_COUNT; i++)
        if (strcmp(operations[i]->name, name) == 0 ||
            text_index(name, operations[i]->words, MAX_OPERATION_WORDS) >= 0)
            return operations[i];
    return NULL;
}

void problem_add(problem_list *list, const problem_request *request, problem_draft draft,
                 size_list sizes) {
    json *record = json_new_map();
    json_set(record, "operation", json_new_text(request->op->name));
    json_set(record, "key", draft.key);
    json_set(record, "shape", draft.shape);
    json_set(record, "unit", json_new_text(draft.unit));
    json_set(record, "spec", json_new_int(draft.spec));
    for (int i = 0; i < list->count; i++)
        if (json_equal(json_get(list->each[i].record, "key"), draft.key)) {
            json_free(record);
            return;
        }
    void *details =
        memcpy(memory_zeroed(1, draft.details_bytes), draft.details, draft.details_bytes);
    list->each = memory_checked(reallocarray(list->each, list->count + 1, sizeof *list->each));
    list->each[list->count++] = (problem){request->op, record, details, sizes};
}

size_list default_token_counts(const problem_request *request, const void *details, int most) {
    if (request->tokens.count)
        return request->tokens;
    const scenario one_token = {.type = request->op->workload, .details = details, .size = 1};
    const double f32_bytes = sizeof(float) * scenario_footprint(&one_token).elements;
    while (most > 512 && most * f32_bytes > 128 << 20)
        most /= 2;
    return (size_list){{1, 16, 512, most}, request->brief || most == 512 ? 3 : 4};
}

static int ascending(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

static bool read_sizes(const options *parsed, const char *name, size_list *sizes, failure *why) {
    size_list given = {0};
    if (!option_ints(parsed, name, 1, MAX_TOKENS, given.each, MAX_SIZES, &given.count, why))
        return false;
    qsort(given.each, given.count, sizeof *given.each, ascending);
    for (int i = 0; i < given.count; i++)
        if (i == 0 || given.each[i] != given.each[i - 1])
            sizes->each[sizes->count++] = given.each[i];
    return true;
}

/* Offers only the words of the operations that the model has. */
static bool read_words(const options *parsed, const model *loaded, unsigned chosen[OPERATION_COUNT],
                       failure *why) {
    const char *words[32] = {"all"};
    int count = 1;
    for (int op = 0; op < OPERATION_COUNT; op++)
        for (int i = 0; operations[op]->applies(loaded) && operations[op]->words[i]; i++)
            words[count++] = operations[op]->words[i];
    unsigned given = 0;
    if (!option_choices(parsed, "ops", words, count, &given, why))
        return fail(why, FAILED_INPUT, "%s, which is what %s has%s%s", why->text, loaded->name,
                    *loaded->attention_refusal.text ? "; " : "", loaded->attention_refusal.text);
    for (int i = 1; i < count; i++)
        for (int op = 0; op < OPERATION_COUNT; op++) {
            const int word = text_index(words[i], operations[op]->words, MAX_OPERATION_WORDS);
            if (word >= 0 && (has_bit(given, i) || has_bit(given, 0)))
                chosen[op] |= 1U << word;
        }
    return true;
}

bool problems_list(problem_list *list, const model *loaded, const options *parsed, bool brief,
                   failure *why) {
    failure refusal = {0};
    problem_request request = {.model = loaded,
                               .dtypes = ~0U,
                               .layouts = ~0U,
                               .cache_dtypes = 1U << ROPE_F16,
                               .brief = brief,
                               .refusal = &refusal};
    unsigned chosen[OPERATION_COUNT] = {0};
    int64_t threads = 1;
    if (!option_int(parsed, "threads", 1, MAX_THREADS, &threads, why) ||
        !option_choices(parsed, "dtype", dtype_names, ROPE_BF16 + 1, &request.dtypes, why) ||
        !option_choices(parsed, "layout", layout_names, COUNT_OF(layout_names), &request.layouts,
                        why) ||
        !option_choices(parsed, "cache-dtype", dtype_names, COUNT_OF(dtype_names),
                        &request.cache_dtypes, why) ||
        !read_sizes(parsed, "keys", &request.keys, why) ||
        !read_sizes(parsed, "tokens", &request.tokens, why) ||
        !read_words(parsed, loaded, chosen, why))
        return false;
    request.threads = (int)threads;
    for (int op = 0; op < OPERATION_COUNT; op++) {
        request.op = operations[op];
        request.words = chosen[op];
        if (option_text(parsed, "ops") ? request.words : request.op->applies(loaded))
            request.op->list_problems(list, &request);
    }
    if (*refusal.text)
        return fail(why, refusal.kind, "%s", refusal.text);
    return list->count || fail(why, FAILED_INPUT,
                               "these options leave nothing of %s to tune; leave out --tokens, or "
                               "choose other --ops",
                               loaded->name);
}

double problems_default_budget(const problem_list *list) {
    double seconds = 0;
    for (int i = 0; i < list->count; i++)
        if (i == 0 || list->each[i].op != list->each[i - 1].op)
            seconds += list->each[i].op->seconds;
    return seconds;
}

void problems_free(problem_list *list) {
    for (int i = 0; i < list->count; i++) {
        json_free(list->each[i].record);
        free(list->each[i].details);
    }
    free(list->each);
}

scenario problem_scenario(const problem *of, int size) {
    return (scenario){.type = of->op->workload, .details = of->details, .size = size};
}

char *problem_label(const json *record, int first) {
    const json *key = json_get(record, "key");
    json *fields = json_keys(key);
    char *label = text_format("%s", "");
    for (int i = first; i < json_length(fields); i++) {
        const char *word = json_text_at(key, json_text(json_at(fields, i)));
        if (*word)
            text_append(&label, "%s%.16s", *label ? " " : "", word);
    }
    json_free(fields);
    return label;
}
