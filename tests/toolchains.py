"""Builds programs around a header with any compiler, and runs them on real or emulated CPUs."""

import hashlib
import json
import os
import platform
import re
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from headers import covering_header
from running import ROOT
from tools import lacking, require

from gen.header import probe

PROGRAMS = ROOT / "tests" / "programs"
STRICT = ("-Wall", "-Wextra", "-Wpedantic", "-Werror")
INCLUDES = ("-D_GNU_SOURCE", f"-I{ROOT}/runtime", f"-I{ROOT}/templates")
# The gate needs only libc. In an operation's folder, the other files are its descriptor and timing.
TIMING = {"operation.c", "workload.c", "baselines.c", "cells.c"}
GATE = [*sorted(ROOT.glob("runtime/check/*.c")), *sorted(ROOT.glob("runtime/ops/*/*.c"))]
GATE = [path for path in GATE if path.name not in TIMING]
GATE += [ROOT / "runtime/base/memory.c", ROOT / "runtime/base/names.c"]


def case(*values, quick=False):
    """Parameters of a test; unless they are quick, only `pytest -m matrix` runs them."""
    name = " ".join(map(str, values))
    return pytest.param(*values, id=name, marks=() if quick else pytest.mark.matrix)


def run(*command, status=0, **options):
    done = subprocess.run(
        [*map(str, command)], capture_output=True, text=True, check=False, **options
    )
    assert done.returncode == status, f"{' '.join(done.args)}\n{done.stderr[:6000]}"
    return done


def host_has(*features):
    return set(features) <= set(Path("/proc/cpuinfo").read_text().split())


def versions_of(program):
    """`program` and each other release of it on the path, such as gcc-9."""
    found = {}
    for folder in os.get_exec_path():
        for path in sorted(Path(folder).glob(f"{program}*")):
            if re.fullmatch(rf"{re.escape(program)}(-\d+)?", path.name):
                found.setdefault(path.resolve(), path.name)
    return sorted(set(found.values()))


@dataclass(frozen=True)
class Compiler:
    program: str
    arch: str = platform.machine()  # or "windows"
    flags: str = "-std=c99 -O2"  # the header's; the gate is always built the same way

    def __str__(self):
        return f"{self.arch} {self.program} {self.flags}"

    def using(self, flags):
        return replace(self, flags=flags)

    @property
    def triple(self):
        return "x86_64-w64-mingw32" if self.arch == "windows" else f"{self.arch}-linux-gnu"

    @property
    def command(self):
        if self.arch == platform.machine():
            return [require(self.program)]
        if self.program.startswith("gcc"):
            return [require(f"{self.triple}-{self.program}")]
        require(f"{self.triple}-gcc")  # for its C library
        return [require(self.program), f"--target={self.triple}"]

    @property
    def options(self):
        language = "c++" if "-std=c++" in self.flags or "-std=gnu++" in self.flags else "c"
        return ["-x", language, *self.flags.split()]

    @property
    def linker(self):
        """Links as a consumer would, since -Ofast then flushes subnormal numbers."""
        kept = [flag for flag in self.flags.split() if re.match("-Ofast|-ffast|-fsanitize", flag)]
        if "-fsanitize" in self.flags:
            return [*self.command, *kept]
        return [*Compiler("gcc", self.arch).command, "-static", *kept]


@dataclass(frozen=True)
class Cpu:
    arch: str = platform.machine()
    model: str = ""  # QEMU's -cpu; without it, this machine

    def __str__(self):
        return self.model or self.arch

    def run(self, program, *arguments, **options):
        if self.arch == "windows":
            own = {"WINEPREFIX": str(program.parent / "wine"), "WINEDEBUG": "-all"}
            return run(require("wine"), program, *arguments, env=os.environ | own, **options)
        emulator = [require(f"qemu-{self.arch}"), "-cpu", self.model] if self.model else []
        return run(*emulator, program, *arguments, **options)


HOST = Cpu()
NEON = Cpu("aarch64", "cortex-a53")
# For AVX-512 on a CPU without it.
SIMDE = "-std=gnu11 -O1 -march=haswell -ffp-contract=off -Wno-psabi -Wno-pedantic"
SIMDE += f" -include {os.path.relpath(PROGRAMS, ROOT)}/avx512_emulated.h"


def sve(bits):
    return Cpu("aarch64", f"max,sve-default-vector-length={bits // 8}")


def rvv(bits):
    return Cpu("riscv64", f"rv64,v=true,vext_spec=v1.0,vlen={bits}")


def require_simde():
    if not host_has("avx2", "fma", "f16c"):
        pytest.skip("the emulation of AVX-512 needs AVX2")
    if not Path("/usr/include/simde").is_dir():
        lacking("SIMDe is not installed")


class Builder:
    """Builds each thing once in a folder that parallel workers may share."""

    def __init__(self, folder):
        self.folder = folder / "toolchains"
        self.folder.mkdir(exist_ok=True)

    def _once(self, key, suffix, make):
        path = self.folder / (hashlib.sha256(repr(key).encode()).hexdigest()[:16] + suffix)
        if not path.exists():
            draft = path.with_stem(f"{path.stem}-{os.getpid()}")
            make(draft)
            draft.rename(path)
        return path

    def file(self, text, suffix=".h"):
        return self._once(text, suffix, lambda path: path.write_text(text, "utf-8"))

    def make(self, *command, suffix=".o"):
        return self._once(command, suffix, lambda path: run(*command, "-o", path, cwd=ROOT))

    def compile(self, compiler, source, *more):
        """An object file, which must build without a warning."""
        return self.make(*compiler.command, *STRICT, *compiler.options, *more, "-c", source)

    def link(self, compiler, *objects):
        return self.make(*compiler.linker, *objects, "-pthread", "-lm", suffix=".exe")

    def plain(self, arch, *sources):
        """Objects of the gate and of test programs, free of the flags under test."""
        command = [*Compiler("gcc", arch).command, "-O1", *INCLUDES, "-c"]
        command += [f"-I{PROGRAMS}/windows"] * (arch == "windows")
        return [self.make(*command, source) for source in sources]

    def probe(self, compiler, header):
        source = self.file(probe("rope"), ".c")
        return self.compile(compiler, source, "-include", self.file(header))

    def program(self, compiler, header, *sources):
        """Links sources that reach the header through probe.h."""
        plain = self.plain(compiler.arch, *sources)
        return self.link(compiler, self.probe(compiler, header), *plain)

    def run_gate(self, compiler, header, cpu=HOST, trials=4):
        """Passes the full gate, rope_self_test included, and returns its report."""
        program = self.program(compiler, header, PROGRAMS / "gate_main.c", *GATE)
        return json.loads(cpu.run(program, trials).stdout)

    def expect_same_bits(self, compiler, header, cpu=HOST, trials=4):
        """The same, and the digest must be that of portable C on this machine."""
        report = self.run_gate(compiler, header, cpu, trials)
        portable = self.run_gate(Compiler("gcc"), covering_header("portable"), trials=trials)
        assert report["digest"] == portable["digest"]
        return report
