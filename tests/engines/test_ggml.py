"""The ggml adapter, preloaded and in a source tree, against ggml's own code."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import subject
from running import ROOT
from tools import require

HERE = Path(__file__).parent
ADAPTER = subject.BUILD / "libropetune_ggml.so"
HOST = Path(os.environ["GGML_PREFIX"])
PACKAGED = Path(require("llama-perplexity")).parent.parent
LAYERS = 30


def run(*command, preload=(ADAPTER,)):
    """The output, and the report's nodes taken, nodes left and plans."""
    preloads = {"LD_PRELOAD": ":".join(map(str, preload)), "ROPETUNE_GGML_REPORT": "1"}
    env = os.environ | preloads | {"OMP_WAIT_POLICY": "passive"}  # there may be too few cores
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    report = re.search(r"took (\d+) .* left it (\d+), and made (\d+)", done.stderr)
    return done, report and tuple(map(int, report.groups()))


def build_compare(folder, include, *libraries):
    links = [f"-Wl,-rpath,{lib}" for lib in libraries] + [f"-L{lib}" for lib in libraries]
    command = ["cc", "-O1", HERE / "ggml_compare.c", f"-I{include}", "-o", folder / "compare"]
    subprocess.run([*command, *links, "-lggml-cpu", "-lggml-base", "-lm"], check=True)
    return folder / "compare"


@pytest.fixture(scope="module", params=[HOST, PACKAGED], ids=["host", "packaged"])
def compare(request, tmp_path_factory):
    prefix = request.param
    return build_compare(tmp_path_factory.mktemp("ggml"), prefix / "include", prefix / "lib")


def test_random_nodes_are_all_taken_and_match_ggml(compare):
    _, (taken, left, _) = run(compare, "random", "1500")
    assert (taken, left) == (1500, 0)


def test_nodes_that_the_header_cannot_express_go_to_ggml(compare):
    _, (taken, left, _) = run(compare, "declined", "30")
    assert (taken, left) == (0, 30)


def test_a_plan_is_made_once_for_each_rotation(compare):
    assert run(compare, "repeated", "100")[1] == (100, 0, 2)


@pytest.mark.parametrize(
    ("version", "known"),
    [("0.9.8", 1), ("1.0.12-dev", 1), ("0.9.7", 0), ("1.1.0", 0), ("1.0", 0), ("unknown", 0)],
)
def test_only_known_versions_are_taken(version, known, tmp_path):
    """A mock ggml, opened privately as a backend is, whose own rope sets an element to -1."""
    library = tmp_path / "libmock.so"
    flags = [f"-I{HOST}/include", f'-DVERSION="{version}"']
    command = ["cc", "-shared", "-fPIC", *flags, HERE / "ggml_mock.c", "-o", library]
    subprocess.run(command, check=True)
    script = "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).copy_through_rope(7))"
    done, (taken, left, _) = run(sys.executable, "-c", script, library)
    assert (int(done.stdout), taken, left) == ((7, 1, 0) if known else (-1, 0, 1))


def test_the_report_says_when_no_node_came():
    assert "no rope node came" in run(sys.executable, "-c", "")[0].stderr


def test_the_lines_for_a_source_tree(tmp_path):
    """Applies the how-to's own code blocks."""
    how_to = (ROOT / "integrations/ggml/README.md").read_text()
    cmake_lines, include, early_exit = re.findall(r"```(?:cmake|cpp)\n(.*?)```", how_to, re.S)
    tree = tmp_path / "ggml"
    shutil.copytree(subject.llama_cpp_source() / "ggml", tree)
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.18)\nproject(tree C CXX)\nadd_subdirectory(ggml)\n"
    )
    for name, after, lines in [
        ("CMakeLists.txt", r"target_sources\(\$\{GGML_CPU_NAME\} .*\n", cmake_lines),
        ("ops.cpp", r'#include "ops.h"\n', include),
        ("ops.cpp", r"void ggml_compute_forward_rope_flt\([^{]*\{\n", early_exit),
    ]:
        path = tree / "src/ggml-cpu" / name
        text = path.read_text()
        end = re.search(after, text).end()
        path.write_text(text[:end] + lines + text[end:])
    build = tmp_path / "build"
    options = [f"-DROPETUNE={ROOT}", f"-DROPETUNE_OUT={subject.BUILD}/tuned"]
    options += ["-DBUILD_SHARED_LIBS=ON", "-DCMAKE_BUILD_TYPE=None", "-DGGML_NATIVE=OFF"]
    subprocess.run(["cmake", "-S", tmp_path, "-B", build, *options], check=True)
    subprocess.run(
        ["cmake", "--build", build, "-j", str(os.cpu_count()), "-t", "ggml-cpu"], check=True
    )
    compare = build_compare(tmp_path, tree / "include", build / "ggml/src")
    assert run(compare, "random", "200", preload=())[0].stdout == "took 200\n"


@pytest.mark.parametrize(("dtype", "tolerance"), [("f32", 1e-3), ("f16", 0.05)])
def test_the_model_agrees_through_a_context_shift(dtype, tolerance, tmp_path, assert_model_agrees):
    """With f16, llama.cpp rounds activations to 11 bits, which magnifies any change at all."""

    def logits(name, preload):
        path = tmp_path / f"{name}.npy"
        command = [sys.executable, HERE / "llama_logits.py", subject.gguf(dtype), dtype, path]
        return run(*command, preload=preload)[1], np.load(path)

    _, stock = logits("stock", ())
    (taken, left, plans), tuned = logits("tuned", (ADAPTER,))
    assert (taken, left) == (10 * 2 * LAYERS + LAYERS, 0)  # Q and K in ten steps, and the shift
    assert plans <= 4  # two threads, two types
    assert_model_agrees(stock, tuned, tolerance)


@pytest.mark.usefixtures("assert_model_agrees")
def test_a_packaged_llama_cpp_gives_the_same_perplexity(tmp_path):
    (tmp_path / "text").write_text(subject.TEXT)
    command = [
        PACKAGED / "bin/llama-perplexity",
        "-m",
        subject.gguf("f32"),
        "-f",
        tmp_path / "text",
    ]
    command += ["-c", "256", "-b", "256", "--chunks", "1"]
    (stock, _), (tuned, (taken, left, _)) = run(*command, preload=()), run(*command)
    before, after = (
        float(re.search(r"PPL = ([\d.]+)", done.stdout + done.stderr)[1]) for done in (stock, tuned)
    )
    print(f"perplexity {before}, {after}")
    assert after == pytest.approx(before, rel=1e-3)
    assert taken >= 2 * LAYERS
    assert left == 0
