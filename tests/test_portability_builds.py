"""One header under many compilers, languages and flags: no warning, and the same bits."""

import pytest
from headers import covering_header
from toolchains import HOST, NEON, PROGRAMS, Compiler, Cpu, case, run, rvv, sve, versions_of
from tools import require

GCC, CLANG = Compiler("gcc"), Compiler("clang-19")
WINDOWS = Cpu("windows")
FAST = "-O3 -ffast-math"  # newer Clangs refuse to call it -Ofast without a warning
FLAGS = [
    "-std=c99 -O0",
    "-std=c++11 -O0",
    "-std=c11 -O1",
    "-std=c++11 -O2",
    "-std=gnu2x -Os",
    "-std=c++17 -O3 -march=native",
    "-std=gnu++20 -O2 -march=native -ffp-contract=fast",
    f"-std=c99 {FAST}",
    f"-std=c++11 {FAST} -march=native",
]
QUICK = [GCC.using("-std=c++11 -O0"), CLANG.using(f"-std=c++11 {FAST} -march=native")]
NATIVE = [
    GCC,
    GCC.using("-std=gnu11 -Ofast -march=native"),
    GCC.using("-std=c++11 -Ofast"),
    GCC.using("-std=c99 -Og"),
    *(compiler.using(flags) for compiler in (GCC, CLANG) for flags in FLAGS),
    *(
        Compiler(program, flags=flags)
        for program in versions_of("gcc") + versions_of("clang")
        if program not in (GCC.program, CLANG.program)
        for flags in ("-std=c99 -O2", f"-std=c++11 {FAST} -march=native")
    ),
]


@pytest.mark.slow
@pytest.mark.parametrize("compiler", [case(each, quick=each in [GCC, *QUICK]) for each in NATIVE])
def test_a_build_gives_the_same_bits(builder, compiler):
    builder.expect_same_bits(compiler, covering_header())


ARM_COMPILERS = [
    *(each.removeprefix("aarch64-linux-gnu-") for each in versions_of("aarch64-linux-gnu-gcc")),
    *versions_of("clang"),
]
CROSS = [
    *(
        (Compiler(program, cpu.arch, flags), cpu)
        for program, cpu in [("gcc", sve(512)), ("clang-19", sve(512)), ("clang-19", rvv(256))]
        for flags in ("-std=c99 -O0", f"-std=c++11 {FAST}")
    ),
    *((Compiler(program, "aarch64", "-std=c++17 -O2"), sve(256)) for program in ARM_COMPILERS),
    (Compiler("gcc", "aarch64", "-std=gnu11 -Ofast -mcpu=neoverse-v1"), sve(256)),
    (Compiler("gcc", "aarch64", "-std=gnu11 -Ofast"), NEON),
    (Compiler("clang-19", "riscv64", f"-std=gnu11 {FAST} -march=rv64gcv"), rvv(128)),
    (Compiler("gcc", "windows"), WINDOWS),
    (Compiler("gcc", "windows", "-std=c++11 -Ofast"), WINDOWS),
    (Compiler("gcc", "windows", "-std=c99 -O0"), WINDOWS),
    (Compiler("clang-19", "windows"), WINDOWS),
]


@pytest.mark.parametrize(("compiler", "cpu"), [case(*row) for row in CROSS])
def test_a_build_for_another_system_gives_the_same_bits(builder, compiler, cpu):
    builder.expect_same_bits(compiler, covering_header(), cpu)


def test_mingw_gcc_gets_only_vectors_that_its_stack_can_align(builder):
    built = builder.probe(Compiler("gcc", "windows", "-std=c99 -O0"), covering_header())
    assert b"_avx128_" in built.read_bytes()
    assert b"_avx2_" not in built.read_bytes()


@pytest.mark.parametrize(
    ("flags", "best"),
    [
        case("-O1 -fgnuc-version=0", "portable", quick=True),
        case("-O2 -fgnuc-version=0 -D_MSC_VER=1930 -ffast-math", "portable"),
        case("-O1 -U__clang_major__ -D__clang_major__=6 -Wno-builtin-macro-redefined", "portable"),
    ],
)
def test_an_old_or_foreign_compiler_gets_what_it_can_build(builder, flags, best):
    report = builder.expect_same_bits(CLANG.using(f"-std=c99 {flags}"), covering_header())
    assert f"_{best}_" in report["active"]


@pytest.mark.parametrize("language", [case("/TC", quick=True), case("/TP")])
def test_clang_in_msvc_mode_compiles_the_header(builder, tmp_path, language):
    """Microsoft's C library is not at hand, so these declarations stand in for it."""
    (tmp_path / "math.h").write_text("float fmaf(float, float, float);\ndouble sqrt(double);\n")
    (tmp_path / "string.h").write_text(
        "void *memcpy(void *, const void *, size_t);\nvoid *memset(void *, int, size_t);\n"
        "int memcmp(const void *, const void *, size_t);\n"
    )
    text = f'#include "{builder.file(covering_header())}"\n'
    (tmp_path / "main.c").write_text(text + "int main(void) { return rope_self_test(); }\n")
    command = [require("clang-19"), "--driver-mode=cl", language, "/W4", "/WX", "/O2", "/I.", "/c"]
    run(*command, "main.c", cwd=tmp_path)
    assert b"_portable_" in (tmp_path / "main.obj").read_bytes()


@pytest.mark.matrix
def test_tcc_passes_the_self_test(builder):
    text = f'#include "{builder.file(covering_header())}"\n'
    source = builder.file(text + "int main(void) { return rope_self_test(); }\n", ".c")
    HOST.run(builder.make(require("tcc"), "-Wall", "-Werror", source, "-lm", suffix=".exe"))


ADDRESS = "-std=c99 -fsanitize=address,undefined -fno-sanitize-recover=all"


@pytest.mark.parametrize(
    ("compiler", "targets"),
    [
        case(CLANG.using(f"{ADDRESS} -O0"), ("avx2", "neon"), quick=True),
        case(CLANG.using(f"{ADDRESS} -O1"), ()),
        case(GCC.using(f"{ADDRESS},float-cast-overflow -O1"), ()),
    ],
)
def test_the_gate_is_clean_under_asan_and_ubsan(builder, compiler, targets):
    builder.expect_same_bits(compiler, covering_header(*targets))


@pytest.mark.parametrize(
    ("compiler", "targets"),
    [
        case(CLANG.using("-std=c99 -O0 -fsanitize=thread"), ("avx128", "neon"), quick=True),
        case(CLANG.using("-std=c99 -O1 -fsanitize=thread"), ()),
    ],
)
def test_threads_that_share_a_plan_are_clean_under_tsan(builder, compiler, targets):
    program = builder.program(compiler, covering_header(*targets), PROGRAMS / "shared_plan.c")
    assert HOST.run(program).stdout == "6 same\n"
    assert "data race" in HOST.run(program, "overlap", status=66).stderr
