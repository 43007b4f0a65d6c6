/* What the tuner relies on in a loaded model. */
#include "base/text.h"
#include "model/model.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static model *load(const char *source, int argc, char **argv) {
    const option_info *const tables[] = {model_options, NULL};
    options flags;
    failure why;
    assert_true(options_parse(&flags, argc, argv, tables, &why));
    model *loaded = model_load(source, &flags, &why);
    options_free(&flags);
    assert_non_null(loaded);
    return loaded;
}

static void assert_record(model *loaded, const char *wanted) {
    json *record = model_record(loaded);
    assert_string_equal(json_compact(record), wanted);
    json_free(record);
    model_free(loaded);
}

static void a_record_holds_the_fields_that_count(void **state) {
    (void)state;
    assert_record(load(NULL, 2, (char *[]){"--head-dim=4", "--frequencies=1,0.5"}),
                  "{\"name\":\"custom shape\",\"layers\":[0],\"specs\":[{\"layout\":\"half\","
                  "\"head_dim\":4,\"rotary_dim\":4,\"q_heads\":32,\"kv_heads\":8,"
                  "\"max_position\":8192,\"base\":10000.0,"
                  "\"scaling\":{\"type\":\"custom\",\"frequencies\":[1.0,0.5]}}]"
                  ",\"attention\":{\"layers\":[0],\"specs\":[{\"q_heads\":32,\"kv_heads\":8,"
                  "\"head_dim\":4,\"value_dim\":4,\"scale\":0.5,\"window\":0,\"softcap\":0.0}]}}");
    assert_record(
        load(NULL, 2, (char *[]){"--alibi", "--scale=0.25"}),
        "{\"name\":\"custom shape\",\"layers\":[0],\"specs\":[{\"head_dim\":128,"
        "\"q_heads\":32,\"kv_heads\":8,\"max_position\":8192,\"alibi_max_bias\":8.0}]"
        ",\"attention\":{\"layers\":[0],\"specs\":[{\"q_heads\":32,\"kv_heads\":8,"
        "\"head_dim\":128,\"value_dim\":128,\"scale\":0.25,\"window\":0,\"softcap\":0.0}]}}");
}

static void only_a_shape_flag_ends_the_default(void **state) {
    (void)state;
    model *loaded[] = {load(NULL, 1, (char *[]){"--layout=interleaved"}),
                       load(NULL, 1, (char *[]){"--base=500"}), load("llama-3.1-8b", 0, NULL)};
    for (int i = 0; i < 3; i++) {
        assert_int_equal(loaded[i]->ropes[0].spec.scaling.type == ROPE_SCALING_LLAMA3, i != 1);
        model_free(loaded[i]);
    }
}

static bool is_overridden(const char *source, char *flag) {
    model *loaded = load(source, 1, &flag);
    const bool overridden = model_layout_is_overridden(loaded);
    model_free(loaded);
    return overridden;
}

static void only_the_other_layout_overrides_a_named_model(void **state) {
    (void)state;
    assert_true(is_overridden("chatglm3-6b", "--layout=half"));
    assert_true(is_overridden("llama-3.1-8b", "--layout=interleaved"));
    assert_false(is_overridden("chatglm3-6b", "--layout=interleaved"));
    assert_false(is_overridden("chatglm3-6b", "--layout=half,interleaved"));
    assert_false(is_overridden("baichuan-13b", "--layout=interleaved"));
    assert_false(is_overridden(NULL, "--layout=interleaved"));
}

static void a_name_is_cut_between_characters(void **state) {
    (void)state;
    char name[5];
    text_copy_valid(name, sizeof name, "\n\xc3\xa9\xc3\xa9");
    assert_string_equal(name, " \xc3\xa9");
    text_copy_valid(name, sizeof name, "a\xed\xa0\x80"); /* a surrogate */
    assert_string_equal(name, "a");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_record_holds_the_fields_that_count),
        cmocka_unit_test(only_a_shape_flag_ends_the_default),
        cmocka_unit_test(only_the_other_layout_overrides_a_named_model),
        cmocka_unit_test(a_name_is_cut_between_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
