"""An installation, a package and a downstream project each tune without the checkout."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).resolve().parent.parent
SHIPPED = "cmake docs gen runtime scripts templates CMakeLists.txt LICENSE Makefile"
QUICK = "--ops rotate --dtype f32 --layout half --tokens 1 --budget 1"
MODEL = {"model_type": "llama", "hidden_size": 32, "num_attention_heads": 2, "rope_theta": 1234}
ENGINE = """\
#include "rope_tuned.h"
#include <stdio.h>

int main(void) {
    float q[16] = {1};
    rope_spec spec = rope_model_spec(0);
    rope_args args = {.tokens = 1, .start = 1, .q = {.src = q, .dst = q, .heads = 1}};
    rope_plan plan;
    spec.dtype = ROPE_F32;
    if (rope_init(&plan, &spec, NULL) != ROPE_OK || rope_apply(&plan, &args) != ROPE_OK)
        return 1;
    printf("%g %.4f %.4f", spec.base, q[0], q[8]);
}
"""


def run(*command, cwd=None, **more):
    env = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    env |= {"ROPETUNE_INSTALLER": "none", "SANITIZE": "OFF", "BUILD": "build", **more}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def copy_checkout(to):
    to.mkdir()
    run("cp", "-r", "--parents", *SHIPPED.split(), "results/result.schema.json", to, cwd=ROOT)
    return to


def write_python(path, *options):
    path.parent.mkdir(parents=True)
    path.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, *options])} "$@"\n')
    path.chmod(0o755)
    return path


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Holds "installed" and "unpacked". The checkout and the Python that built them are gone."""
    home = tmp_path_factory.mktemp("home") / "a user"
    home.mkdir()
    checkout, build = copy_checkout(home / "checkout"), home / "checkout" / "build"
    python = write_python(checkout / "deps" / "python")
    run(
        "make",
        "install",
        f"PREFIX={home / 'before moving'}",
        cwd=checkout,
        CMAKE_BUILD_TYPE="Debug",
    )
    (home / "before moving").rename(home / "installed")
    run("cmake", f"-DPython3_EXECUTABLE={python}", build)
    run("cmake", "--build", build, "--target", "package")
    (archive,) = build.glob("ropetune-*.tar.gz")
    (home / "unpacked").mkdir()
    run("tar", "-xf", archive, "--strip-components=1", cwd=home / "unpacked")
    shutil.rmtree(checkout)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(home / "cache"))
        yield home


def test_only_the_systems_libraries_lie_outside_the_prefix(home):
    paths = re.findall(r"=> (.+) \(", run("ldd", home / "installed/bin/ropetune"))
    assert any("libpapi" in path for path in paths)
    assert [path for path in paths if not path.startswith(("/lib", "/usr/lib", str(home)))] == []


def test_no_library_is_looked_for_in_the_current_folder(tmp_path):
    (tmp_path / "libm.so.6").write_text("not a library")
    built = os.environ.get("ROPETUNE", ROOT / "build" / "ropetune")
    assert run(built, "--version", cwd=tmp_path).startswith("ropetune ")


def test_an_unpacked_package_tunes_with_a_bare_python(home, tmp_path):
    prefix = home / "unpacked"
    carries_jinja = (prefix / "share/ropetune/jinja2").exists()
    python = write_python(tmp_path / "bin" / "python3", *["-S"] * carries_jinja)
    (tmp_path / "config.json").write_text(json.dumps(MODEL))
    command = [prefix / "bin/ropetune", "tune", "config.json", *QUICK.split(), "--out", "my out"]
    run(*command, "--html", cwd=tmp_path, PATH=f"{python.parent}:{os.environ['PATH']}")
    assert "rope_apply" in (tmp_path / "my out" / "rope_tuned.h").read_text()
    assert "plotly.js" in (tmp_path / "my out" / "report.html").read_text()
    assert any((home / "cache" / "ropetune").iterdir())


def build_and_run_engine(project, finding, *options):
    project.mkdir()
    (project / "engine.c").write_text(ENGINE)
    (project / "my model.json").write_text(json.dumps(MODEL))
    (project / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.18)
        project(engine C)
        {finding}
        add_executable(engine engine.c)
        ropetune_add_header(engine MODEL "my model.json" ARGS {QUICK})
    """)
    run("cmake", "-S", project, "-B", project / "build", *options)
    assert "Tuning" in run("cmake", "--build", project / "build", "--parallel", "2")
    assert "Tuning" not in run("cmake", "--build", project / "build")
    assert run(project / "build" / "engine") == "1234 0.5403 0.8415"


def test_find_package(home):
    finding = "find_package(ropetune 0.1 REQUIRED)"
    build_and_run_engine(home / "finder", finding, f"-DCMAKE_PREFIX_PATH={home / 'installed'}")


def test_fetch_content(home):
    origin = copy_checkout(home / "origin")
    git = ["git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "-m", "Copy")
    commit = run(*git, "rev-parse", "HEAD").strip()
    finding = f"""
        include(FetchContent)
        FetchContent_Declare(ropetune GIT_REPOSITORY "{origin.as_uri()}" GIT_TAG {commit})
        FetchContent_MakeAvailable(ropetune)
    """
    build_and_run_engine(home / "fetcher", finding, "-DCMAKE_C_FLAGS=-ffast-math")
