"""Runs clang-tidy on C and C++ files in parallel: tidy.py BUILD_FOLDER FILE...

A file that CMake compiles gets its real flags. Any other, such as a header of the generated
library, is checked by itself, for the architecture that it is written for.
"""

import json
import os
import platform
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# By the start of a file's name in templates/: its architecture, and any flags that it needs.
INSTRUCTION_SETS = {
    "avx": ("x86_64", []),
    "x86": ("x86_64", []),
    "neon": ("aarch64", []),
    "sve": ("aarch64", ["-march=armv8-a+sve"]),
    "rvv": ("riscv64", ["-march=rv64gcv"]),
}
# By an #include: the header's folder among the peers, which `make test-engines` installs.
ENGINE_HEADERS = {
    '#include "ggml.h"': "engines/include",
    '#include "onnxruntime_c_api.h"': "onnxruntime/include/onnxruntime/core/session",
    "#include <torch/": "engines/include",
}
CHECKED_WITH_THEIR_SOURCES = ("bench", "runtime", "tests/unit")


def flags_for(path: Path) -> list[str] | None:
    """None if the C library's headers for the file's architecture are not installed."""
    language = "c" if path.suffix in (".c", ".h") else "c++"
    kind = f"-x{language}-header" if path.suffix.startswith(".h") else f"-x{language}"
    flags = [kind, "-Wno-undefined-internal", "-D_GNU_SOURCE", "-Itemplates", "-Iruntime"]
    flags.append("-Iscripts/lint")
    for start, (arch, more) in INSTRUCTION_SETS.items():
        if path.is_relative_to("templates") and path.name.startswith(start):
            if arch == platform.machine():
                return flags + more
            headers = Path(f"/usr/{arch}-linux-gnu/include")
            foreign = [f"--target={arch}-linux-gnu", f"-isystem{headers}"]
            return flags + more + foreign if headers.is_dir() else None
    return flags


def engine_folders(path: Path) -> list[Path]:
    text, peers = path.read_text("utf-8"), Path(os.environ["ROPETUNE_PEERS"])
    return [peers / folder for line, folder in ENGINE_HEADERS.items() if line in text]


def check(path: Path, build: Path, compiled: set[Path]) -> bool:
    if path.resolve() in compiled:
        how = [f"-p={build}"]
    elif path.suffix in (".h", ".hpp") and any(
        map(path.is_relative_to, CHECKED_WITH_THEIR_SOURCES)
    ):
        return True
    elif path.is_relative_to("bench/peers"):
        print(f"{path}: not checked until `make bench` has installed its engine")
        return True
    elif (flags := flags_for(path)) is None:
        print(f"{path}: not checked, for want of a cross compiler's headers")
        return os.environ.get("CI") != "true"
    elif not all(map(Path.is_dir, folders := engine_folders(path))):
        print(f"{path}: not checked until `make test-engines` has installed its engine")
        return os.environ.get("CI") != "true"
    else:
        how = ["--", *flags, *(f"-isystem{folder}" for folder in folders)]
    command = ["clang-tidy", "--quiet", str(path), *how]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        print(done.stdout or done.stderr, end="", flush=True)
    return done.returncode == 0


def main() -> int:
    build, *paths = map(Path, sys.argv[1:])
    commands = json.loads((build / "compile_commands.json").read_text())
    compiled = {Path(command["file"]).resolve() for command in commands}
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda path: check(path, build, compiled), paths))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
