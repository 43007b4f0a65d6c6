"""Every target's kernels pass the gate with the same bits, and each CPU gets the right ones."""

import json
import shlex
from itertools import product

import pytest
from headers import (
    AWKWARD_PAIRS,
    alibi_problems,
    attention_problems,
    covering_header,
    every_kernel,
    made_up_header,
    problems,
    streamed,
)
from running import ROOT, ROPETUNE
from toolchains import (
    HOST,
    NEON,
    PROGRAMS,
    SIMDE,
    Compiler,
    Cpu,
    case,
    host_has,
    require_simde,
    run,
    rvv,
    sve,
)

from gen import batches
from gen.targets import BY_NAME, TARGETS

NEHALEM, SANDY_BRIDGE, HASWELL, PILEDRIVER, NO_XSAVE, NO_F16C = (
    Cpu("x86_64", model)
    for model in (
        "Nehalem",
        "SandyBridge",
        "Haswell",
        "Opteron_G5",
        "Haswell,-xsave",
        "Haswell,-f16c",
    )
)
NO_V = Cpu("riscv64", "rv64")

# The compiler, the CPU, and the targets of the tuned and of the fallback that it should get.
CHOICES = [
    ("gcc", NEHALEM, "portable", "portable"),
    ("gcc", SANDY_BRIDGE, "portable", "portable"),
    ("gcc", NO_XSAVE, "portable", "portable"),
    ("gcc", NO_F16C, "portable", "portable"),
    ("gcc", PILEDRIVER, "avx128", "portable"),
    ("gcc", HASWELL, "avx2", "avx2"),
    ("gcc", NEON, "neon", "neon"),
    ("gcc", sve(128), "sve", "neon"),
    *(("gcc", sve(bits), "sve", "sve") for bits in (256, 512, 1024, 2048)),
    ("gcc", sve(384), "neon", "neon"),
    ("clang-19", NO_V, "portable", "portable"),
    *(("clang-19", rvv(bits), "rvv", "rvv") for bits in (128, 256, 512, 1024)),
]
MORE_CHOICES = [
    ("clang-19", NEHALEM, "portable", "portable"),
    *((clang, NO_F16C, "portable", "portable") for clang in ("clang-14", "clang-19")),
    ("clang-14", HASWELL, "avx2", "avx2"),
    ("clang-19", HASWELL, "avx2", "avx2"),
    ("clang-19", NEON, "neon", "neon"),
    *(("clang-19", sve(bits), "sve", "sve") for bits in (256, 2048)),
    ("clang-14", sve(256), "neon", "neon"),
    ("gcc", rvv(128), "portable", "portable"),
]


@pytest.mark.parametrize(
    ("program", "cpu", "tuned", "fallback"),
    [case(*row, quick=row in CHOICES) for row in CHOICES + MORE_CHOICES],
)
def test_a_cpu_steps_down_and_passes_the_self_test(builder, program, cpu, tuned, fallback):
    built = builder.program(Compiler(program, cpu.arch), covering_header(), PROGRAMS / "choices.c")
    first, second = cpu.run(built, 2 * AWKWARD_PAIRS, 64).stdout.split()
    assert f"_d{2 * AWKWARD_PAIRS}_{tuned}_" in first
    assert f"_any_{fallback}_" in second


@pytest.mark.slow
@pytest.mark.parametrize(
    ("program", "cpu", "fallback"),
    [
        case(
            program,
            cpu,
            fallback,
            quick=(program, cpu) in (("gcc", sve(1024)), ("clang-19", rvv(256))),
        )
        for program, cpu, _, fallback in CHOICES + MORE_CHOICES
    ],
)
def test_an_emulated_cpu_passes_the_gate_with_the_same_bits(builder, program, cpu, fallback):
    report = builder.expect_same_bits(Compiler(program, cpu.arch), covering_header(), cpu)
    assert f"_{fallback}_" in report["active"]


@pytest.mark.slow
def test_avx512_passes_the_gate_with_the_same_bits(builder):
    require_simde()
    header = covering_header("avx512", "avx512bf16")
    report = builder.expect_same_bits(Compiler("gcc", flags=SIMDE), header)
    assert "_avx512_" in report["active"]
    assert report["kernels"] == header.count('{"rope_')


@pytest.mark.parametrize(
    ("name", "compiler", "cpu", "pairs"),
    [
        case(*row, pairs)
        for row in [
            ("avx512", Compiler("gcc", flags=SIMDE), HOST),
            ("avx512bf16", Compiler("gcc", flags=SIMDE), HOST),
            ("neon", Compiler("gcc", "aarch64"), NEON),
            ("sve", Compiler("gcc", "aarch64"), sve(256)),
            ("rvv", Compiler("clang-19", "riscv64"), rvv(256)),
        ]
        for pairs in (64, AWKWARD_PAIRS)
    ],
)
def test_every_kernel_of_the_search_passes_the_gate(builder, name, compiler, cpu, pairs):
    if compiler.flags == SIMDE:
        require_simde()
    winners = every_kernel(problems(pairs=pairs), BY_NAME[name])
    winners += every_kernel(problems(("prologue",), pairs) + alibi_problems(), BY_NAME[name])[::7]
    winners += streamed(BY_NAME[name], pairs)
    header = made_up_header(winners, targets=["portable", name])
    assert builder.expect_same_bits(compiler, header, cpu)["kernels"] == header.count('{"rope_')


@pytest.mark.parametrize(
    ("name", "compiler", "cpu"),
    [
        case("avx2", Compiler("gcc", "x86_64"), HOST if host_has("avx2") else HASWELL),
        case("avx512", Compiler("gcc", flags=SIMDE), HOST),
        case("neon", Compiler("gcc", "aarch64"), NEON),
        case("sve", Compiler("gcc", "aarch64"), sve(256)),
        case("rvv", Compiler("clang-19", "riscv64"), rvv(256)),
    ],
)
def test_every_tile_of_attention_passes_the_gate(builder, name, compiler, cpu):
    if compiler.flags == SIMDE:
        require_simde()
    winners = every_kernel(attention_problems(), BY_NAME[name])
    header = made_up_header(winners, targets=["portable", name])
    assert builder.expect_same_bits(compiler, header, cpu)["kernels"] == header.count('{"rope_')


@pytest.mark.parametrize(
    ("name", "compiler"),
    [
        case(name, Compiler(program, "x86_64"))
        for name, program in product(("avx512", "avx512bf16"), ("gcc", "clang-14", "clang-19"))
    ],
)
def test_every_avx512_kernel_of_the_search_compiles_without_warnings(builder, name, compiler):
    winners = every_kernel(problems(), BY_NAME[name]) + streamed(BY_NAME[name])
    built = builder.probe(compiler, made_up_header(winners, targets=["portable", name]))
    symbols = built.read_bytes()
    assert all(each.kernel.name.encode() in symbols for _, each in winners)


def test_an_avx512_host_has_at_least_400_candidates(tmp_path):
    targets = ["portable", "avx128", "avx2", "avx512"]
    request = {"targets": targets, "problems": problems()}
    manifest = batches.write_candidates(request, tmp_path)
    assert len({each["name"] for each in manifest["candidates"]}) >= 400


@pytest.mark.parametrize("arch", sorted({target.arch for target in TARGETS} - {None}))
def test_the_table_names_architectures_as_uname_does(builder, arch):
    text = "#include <stdio.h>\n#include <sys/utsname.h>\n"
    text += "int main(void) { struct utsname u; uname(&u); puts(u.machine); }\n"
    program = builder.link(Compiler("gcc", arch), *builder.plain(arch, builder.file(text, ".c")))
    cpu = {"x86_64": HASWELL, "aarch64": NEON, "riscv64": NO_V}[arch]
    assert cpu.run(program).stdout.split() == [arch]


@pytest.mark.slow
@pytest.mark.parametrize("arch", [case("aarch64", quick=True), case("riscv64")])
def test_the_tuner_itself_compiles_for_other_hosts(tmp_path, arch):
    """With the build's own flags, and this machine's headers for the libraries."""
    entries = json.loads((ROPETUNE.parent / "compile_commands.json").read_text())
    entries = [each for each in entries if each["file"].startswith(f"{ROOT}/runtime/")]
    assert entries
    for entry in entries:
        words = shlex.split(entry["command"])
        flags = [*words[1 : words.index("-o")], "-O0", "-g0", "-Werror", "-idirafter/usr/include"]
        flags += [f"-idirafter/usr/include/{HOST.arch}-linux-gnu"]
        run(*Compiler("gcc", arch).command, *flags, "-c", entry["file"], cwd=tmp_path)
