#include "candidates/build.h"

#include "base/progress.h"
#include "common/hash.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

enum { MAX_SOURCE_BYTES = 64 << 20 };

/* Kernels `first` to `last` of a batch. */
typedef struct {
    built_batch *batch;
    int first, last;
    uint64_t source_key, key;
    char source[PATH_MAX], module[PATH_MAX];
    char first_flag[32], last_flag[32];
} unit;

typedef struct {
    const build_context *builder;
    const compiler *cc;
    unit *units; /* those still to compile */
    int count;
} queue;

void *batch_export(const built_batch *batch, const char *name) {
    char symbol[64];
    snprintf(symbol, sizeof symbol, "rope_export_%s", name);
    void *const *exported = batch->module ? dlsym(batch->module, symbol) : NULL;
    return exported ? *exported : NULL;
}

static void take_exports(const unit *part, void *module) {
    part->batch->module = module;
    for (int i = part->first; i <= part->last; i++) {
        char number[16];
        snprintf(number, sizeof number, "%d", i);
        *(void **)&part->batch->kernels[i].run = batch_export(part->batch, number);
    }
}

static void enqueue(queue *waiting, const unit *like, int first, int last) {
    unit part = *like;
    part.first = first;
    part.last = last;
    snprintf(part.first_flag, sizeof part.first_flag, "-DROPE_FIRST=%d", first);
    snprintf(part.last_flag, sizeof part.last_flag, "-DROPE_LAST=%d", last);
    const child task =
        compiler_task(waiting->cc, "", "", (const char *[]){part.first_flag, part.last_flag, NULL});
    part.key = rope_hash(part.source_key, waiting->cc->identity, strlen(waiting->cc->identity));
    for (const char *const *word = task.argv; *word; word++)
        part.key = rope_hash(part.key, *word, strlen(*word) + 1);
    snprintf(part.module, sizeof part.module, "%s/%016" PRIx64 "-%d.so",
             waiting->builder->folder.path, part.key, waiting->count);

    void *module = cache_load(waiting->builder, part.key);
    if (module) {
        take_exports(&part, module);
        return;
    }
    waiting->units = memory_checked(reallocarray(waiting->units, waiting->count + 1, sizeof part));
    waiting->units[waiting->count++] = part;
}

/* The compiler's message, without this run's folder: a result names no path of the machine. */
static void record_fault(const unit *part, const child *task, const char *folder) {
    char fault[sizeof task->cause];
    snprintf(fault, sizeof fault, "%s", task->cause);
    for (char *found; (found = strstr(fault, folder));)
        memmove(found, found + strlen(folder), strlen(found + strlen(folder)) + 1);
    for (int i = part->first; i <= part->last; i++)
        memcpy(part->batch->kernels[i].fault, fault + (*fault == '/'), sizeof fault - 1);
}

static bool collect(const unit *part, const child *task, bool isolate, queue *again, failure *why) {
    part->batch->seconds += task->elapsed;
    if (task->end == CHILD_SUCCEEDED) {
        void *module = cache_adopt(again->builder, part->key, part->module, why);
        if (module)
            take_exports(part, module);
        return module ||
               fail(why, FAILED_RUN, "the compiler %s: %s", again->cc->command, why->text);
    }
    static const int shortages[] = {ENOSPC, EDQUOT, EFBIG};
    for (int i = 0; i < COUNT_OF(shortages); i++)
        if (strstr(task->output, strerror(shortages[i])))
            return fail(why, FAILED_RUN,
                        "%s: no room for compiled kernels (%s); free some, or use --cache",
                        again->builder->cache, strerror(shortages[i]));
    if (task->end == CHILD_NOT_STARTED)
        return true;
    if (isolate && part->first < part->last && task->end != CHILD_TIMED_OUT) {
        const int middle = (part->first + part->last) / 2;
        enqueue(again, part, part->first, middle);
        enqueue(again, part, middle + 1, part->last);
    } else {
        record_fault(part, task, again->builder->folder.path);
    }
    return true;
}

/* Compiles what waits, and leaves the halves of what failed waiting in its place. */
static bool compile_round(build *made, queue *waiting, build_plan plan, failure *why) {
    AUTO_FREE child *tasks = memory_zeroed(waiting->count, sizeof *tasks);
    for (int i = 0; i < waiting->count; i++) {
        const unit *part = &waiting->units[i];
        tasks[i] = compiler_task(waiting->cc, part->source, part->module,
                                 (const char *[]){part->first_flag, part->last_flag, NULL});
    }
    progress_phase(waiting->count, "compiling %d batches of kernels", waiting->count);
    const child_limits limits = {waiting->builder->jobs, plan.last_start, true,
                                 waiting->units->batch == made->batches};
    bool going = children_run(tasks, waiting->count, limits, why);
    queue again = {waiting->builder, waiting->cc, NULL, 0};
    for (int i = 0; i < waiting->count; i++) {
        failure later;
        made->compiled += tasks[i].end != CHILD_NOT_STARTED;
        if (going || tasks[i].end == CHILD_SUCCEEDED) /* an interrupted run keeps what it built */
            going &=
                collect(&waiting->units[i], &tasks[i], plan.isolate, &again, going ? why : &later);
    }
    free(waiting->units);
    *waiting = again;
    return going;
}

bool build_batches(build *made, const build_context *builder, const compiler *cc,
                   const json *batches, build_plan plan, failure *why) {
    *made = (build){.count = json_length(batches)};
    made->batches = memory_zeroed(made->count, sizeof *made->batches);
    queue waiting = {builder, cc, NULL, 0};
    bool going = true;
    for (int i = 0; i < made->count && going; i++) {
        const json *entry = json_at(batches, i);
        unit whole = {.batch = &made->batches[i]};
        whole.batch->count = json_int_at(entry, "kernels");
        whole.batch->kernels = memory_zeroed(whole.batch->count, sizeof(built_kernel));
        snprintf(whole.source, sizeof whole.source, "%s/%s", builder->folder.path,
                 json_text_at(entry, "file"));
        size_t length = 0;
        AUTO_FREE char *text = file_read(whole.source, MAX_SOURCE_BYTES, &length, why);
        going = text != NULL;
        whole.source_key = rope_hash(ROPE_HASH_START, text, length);
        /* A batch of no kernels keeps a place for the reason why it fails. */
        enqueue(&waiting, &whole, 0, whole.batch->count ? whole.batch->count - 1 : 0);
    }
    while (going && waiting.count)
        going = compile_round(made, &waiting, plan, why);
    free(waiting.units);
    return going;
}

void build_free(build *made) {
    for (int i = 0; i < made->count; i++)
        free(made->batches[i].kernels);
    free(made->batches);
    *made = (build){0};
}
