"""Each wrapper file against the contract in simd/portable.h."""

import pytest
from running import ROOT
from toolchains import (
    HOST,
    INCLUDES,
    NEON,
    PROGRAMS,
    SIMDE,
    Compiler,
    Cpu,
    case,
    host_has,
    require_simde,
    rvv,
    sve,
)

from gen.targets import BY_NAME

FLAGS = "-std=c11 -O1 -ffp-contract=off"
X86 = HOST if host_has("avx2", "fma") else Cpu("x86_64", "Haswell")


def lanes_checked(builder, name, compiler, cpu):
    target = BY_NAME[name]
    defines = [*target.defines, *["HAS_NEIGHBOURS"] * (target.lanes != 1)]
    wrapper = ROOT / "templates" / "simd" / f"{target.wrapper or name}.h"
    more = [*INCLUDES, *(f"-D{each}" for each in defines), "-include", wrapper]
    tests = builder.compile(compiler, PROGRAMS / "wrappers.c", *more)
    helpers = [ROOT / "runtime" / f"{each}.c" for each in ("check/arena", "check/element")]
    helpers = builder.plain(compiler.arch, *helpers, ROOT / "runtime/base/memory.c")
    return int(cpu.run(builder.link(compiler, tests, *helpers)).stdout)


CASES = [
    case("portable", "gcc", HOST, 1, quick=True),
    case("portable", "clang-19", HOST, 1),
    case("portable", "gcc", NEON, 1),
    case("portable", "clang-19", rvv(128), 1),
    *(case("avx128", cc, X86, 4, quick=cc == "gcc") for cc in ("gcc", "clang-19")),
    *(case("avx2", cc, X86, 8, quick=cc == "gcc") for cc in ("gcc", "clang-19")),
    *(case("neon", cc, NEON, 4, quick=cc == "gcc") for cc in ("gcc", "clang-19")),
    *(case("sve", "gcc", sve(n), n // 32, quick=n in (256, 2048)) for n in (128, 256, 512, 2048)),
    *(case("sve", "clang-19", sve(n), n // 32) for n in (128, 256, 2048)),
    *(case("rvv", "clang-19", rvv(n), n // 32, quick=n != 256) for n in (128, 256, 1024)),
]


@pytest.mark.parametrize(("name", "program", "cpu", "lanes"), CASES)
def test_a_wrapper_meets_the_contract(builder, name, program, cpu, lanes):
    assert lanes_checked(builder, name, Compiler(program, cpu.arch, FLAGS), cpu) == lanes


@pytest.mark.parametrize("name", ["avx512", "avx512bf16"])
def test_an_avx512_wrapper_meets_the_contract(builder, name):
    if host_has("avx512vl", "avx512_bf16" if name == "avx512bf16" else "avx512bw"):
        flags = FLAGS
    else:
        require_simde()
        flags = SIMDE
    assert lanes_checked(builder, name, Compiler("gcc", flags=flags), HOST) == 16


def test_no_wrapper_goes_unchecked():
    quick = {each.values[0] for each in CASES if not each.marks}
    assert quick | {"avx512", "avx512bf16"} == set(BY_NAME)
