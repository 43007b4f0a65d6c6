/* Prints a model as result.json records it, so that tests can render its header without tuning. */
#include "model/model.h"

int main(int argc, char **argv) {
    failure why = {0};
    model *loaded = argc == 2 ? model_load(argv[1], &(options){0}, &why) : NULL;
    if (!loaded)
        return fprintf(stderr, "%s\n", why.text), 2;
    json *record = model_record(loaded);
    puts(json_compact(record));
    json_free(record);
    model_free(loaded);
    return 0;
}
