"""The instruction sets. Adding one takes a wrapper file in templates/simd and a row here."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Target:
    name: str
    arch: str | None  # as the runtime reports it; None runs anywhere
    lanes: int | None  # f32 lanes; None is known only at run time
    condition: str  # the preprocessor's test for a compiler that can build it
    wrapper: str = ""  # default: the name
    defines: tuple[str, ...] = ()
    only_dtype: str | None = None  # a refinement of another target, for this type alone
    thorough: bool = True  # False: seldom the best that a CPU has, so searched thinly
    streams: bool = False  # it has non-temporal stores
    packs_bf16: bool = False  # it rounds two vectors to bf16 at once
    registers: int = 16  # for vectors
    indexed_lanes: bool = False  # a multiply-add can take one factor from any lane of a vector
    stands_in_for: str = ""  # its fallbacks are listed only where that target is not built

    def serves(self, dtype: str | None) -> bool:
        return self.only_dtype in (None, dtype)


def _compiler(gcc: int, clang: int) -> str:
    return f"\\\n    (defined(__clang__) ? __clang_major__ >= {clang} : __GNUC__ >= {gcc})"


_X86 = "defined(__x86_64__) && defined(__GNUC__) && !defined(_MSC_VER)"
# GCC on Windows cannot align the stack for vectors wider than 16 bytes.
_X86_WIDE = f"{_X86} && \\\n    (defined(__clang__) || !(defined(_WIN32) || defined(__CYGWIN__)))"
_ARM = "defined(__aarch64__) && defined(__GNUC__) && !defined(__AARCH64EB__)"
_RISCV = "defined(__riscv) && defined(__LP64__) && defined(__clang__)"
_LINUX = "defined(__linux__)"  # for getauxval

# From the least to the most preferred.
TARGETS = (
    Target("portable", None, 1, "", thorough=False),
    Target(
        "avx128", "x86_64", 4, f"{_X86} && {_compiler(6, 7)}", thorough=False, stands_in_for="avx2"
    ),
    Target("avx2", "x86_64", 8, f"{_X86_WIDE} && {_compiler(6, 7)}", streams=True),
    Target(
        "avx512", "x86_64", 16, f"{_X86_WIDE} && {_compiler(8, 10)}", streams=True, registers=32
    ),
    Target(
        "avx512bf16",
        "x86_64",
        16,
        f"{_X86_WIDE} && {_compiler(10, 10)}",
        wrapper="avx512",
        defines=("SIMD_NATIVE_BF16",),
        only_dtype="bf16",
        streams=True,
        packs_bf16=True,
        registers=32,
    ),
    Target("neon", "aarch64", 4, _ARM, registers=32, indexed_lanes=True),
    Target("sve", "aarch64", None, f"{_ARM} && {_LINUX} && {_compiler(11, 16)}", registers=32),
    Target("rvv", "riscv64", None, f"{_RISCV} && {_LINUX} && __clang_major__ >= 19", registers=32),
)
BY_NAME = {target.name: target for target in TARGETS}


def failed_targets(compilers: Iterable[Mapping[str, Any]]) -> set[str]:
    """Those that failed the gate under any of a result's compilers."""
    tried = (target for compiler in compilers for target in compiler["targets"])
    return {target["name"] for target in tried if target["status"] == "failed"}
