"""The header inside other people's programs: beside its like, in many files, under any name."""

import re

import pytest
from headers import SPEC, covering_header, made_up_header
from toolchains import HOST, Compiler, case, run

GCC = Compiler("gcc", flags="-std=c99 -O0")


def output_of(builder, compiler, *texts):
    objects = [builder.compile(compiler, builder.file(f"{text}\n", ".c")) for text in texts]
    return HOST.run(builder.link(compiler, *objects)).stdout


def include(builder, header):
    return f'#include "{builder.file(header)}"\n'


@pytest.mark.parametrize(
    "compiler",
    [
        case(GCC, quick=True),
        case(Compiler("clang-19", flags="-std=c++11 -O0")),
        case(Compiler("gcc", flags="-std=c++11 -O1")),
    ],
)
def test_two_prefixes_share_a_file_and_one_header_is_in_two_files(builder, compiler):
    first = include(builder, made_up_header(prefix="llama"))
    second = include(builder, made_up_header(prefix="qwen", spec=SPEC | {"head_dim": 64}))
    main = """
        #include <stdio.h>
        int elsewhere(void);
        int main(void) {
            printf("%d %d %d ", llama_model_spec(0).head_dim, qwen_model_spec(0).head_dim,
                   elsewhere());
            printf("%d", llama_self_test() == LLAMA_OK && qwen_self_test() == QWEN_OK);
        }
    """
    other = "int elsewhere(void) { return llama_model_spec(0).head_dim; }\n"
    texts = (first + second + first + main, first + other)
    assert output_of(builder, compiler, *texts) == "128 64 128 1"


def test_two_headers_with_one_prefix_do_not_compile(builder):
    first = made_up_header(targets=["portable"])
    second = made_up_header(targets=["portable"], spec=SPEC | {"base": 10000.0})
    source = builder.file(include(builder, first) + include(builder, second), ".c")
    assert "--prefix" in run("cc", "-fsyntax-only", source, status=1).stderr


def test_every_macro_carries_the_prefix():
    macros = re.findall(r"^\s*#\s*(?:define|undef) (\w+)", made_up_header(prefix="mine"), re.M)
    assert macros
    assert [name for name in macros if not name.startswith("MINE_")] == []


# C++ compilers warn of the members that designated initialisers leave out, whatever the struct.
CXX20 = "-std=c++20 -O0 -Wno-missing-field-initializers"


@pytest.mark.parametrize(
    "compiler",
    [
        case(GCC, quick=True),
        case(GCC.using(CXX20), quick=True),
        case(Compiler("clang-19", flags="-std=c99 -O0")),
        case(Compiler("clang-19", flags=CXX20)),
    ],
)
def test_the_usage_that_opens_the_header_works(builder, compiler):
    header = covering_header("portable")
    usage = re.findall(r"^ \*     (.*)$", header[: header.index("*/")], re.M)
    main = """
        #include <stdio.h>
        #include <stdlib.h>
        static float q[4 * 128] = {1}, k[2 * 128] = {2};
        int main(void) {
            const int32_t n = 1, positions[] = {1};
            USAGE
            const rope_args strided = {
                .tokens = n, .positions = positions, .q = {.src = q, .dst = q, .heads = 4},
                .k = {.src = k, .dst = k, .heads = 2,
                      .src_token_stride = 6144, .dst_token_stride = 6144}};
            rope_apply_part(&plan, &strided, 0, 1);
            printf("%.4f %.4f", q[0], k[64]);
        }
    """
    text = include(builder, header) + main.replace("USAGE", "\n".join(usage))
    assert output_of(builder, compiler, text) == "-0.4161 1.8186"  # cos 2 and 2 sin 2


@pytest.mark.parametrize(
    "name",
    [
        '*/ #error comment\n#error line\n"); abort(); /*',
        "trigraph *??/\n/ splice *\\\n/ end\\",
        "rope_ ROPE_ simd_ %s {{ 1 }} {% raw %} \x01\x7f7 \u202e 模型",
    ],
)
def test_a_models_name_stays_text(builder, name):
    header = made_up_header(targets=["portable"], prefix="mine", model=name)
    main = "#include <stdio.h>\nint main(void) { fputs(MINE_MODEL_NAME, stdout); }\n"
    assert output_of(builder, GCC, include(builder, header) + main) == name
