"""Whatever goes wrong, the run says why, keeps earlier outputs and leaves nothing behind."""

import contextlib
import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from checkpoints import Checkpoints
from running import ROPETUNE, SMALL, load_result, ropetune

OLD = {"rope_tuned.h": "old header", "result.json": "old result"}
QUICK = ["--budget", 0.1, "--tokens", 1]
# What is compiled just before the candidates are timed, and just after.
SEARCH, HEADER = "*/floor.c*", "*/probe.c*"


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    for name, text in OLD.items():
        (tmp_path / "out" / name).write_text(text)
    return tmp_path / "out"


@pytest.fixture
def cache(tuned, tmp_path):
    """A private copy of the warm cache."""
    shared = Path(os.environ["XDG_CACHE_HOME"]) / "ropetune"
    return Path(shutil.copytree(shared, tmp_path / "cache", ignore=shutil.ignore_patterns(".*")))


@pytest.fixture
def checkpoints(tmp_path):
    return Checkpoints(tmp_path)


def start(*flags, **options):
    command = map(str, [ROPETUNE, "tune", *SMALL, *flags])
    return subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, start_new_session=True, **options
    )


def survivors(session):
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            state, _, _, own = path.read_text().rpartition(")")[2].split()[:4]
            if int(own) == session and state != "Z":
                yield path


def assert_no_survivors(session):
    """A process that was killed may take a moment to end. One that was not takes 1000 s."""
    deadline = time.monotonic() + 30
    while left := list(survivors(session)):
        assert time.monotonic() < deadline, left


def assert_untouched(out, cache):
    assert {path.name: path.read_text() for path in out.iterdir()} == OLD
    assert not list(cache.glob(".*"))


@pytest.mark.parametrize(
    ("where", "pattern", "number"),
    [
        pytest.param("in_compiler", "--version", signal.SIGTERM, id="starting"),
        pytest.param("in_compiler", "*-DROPE_FIRST*", signal.SIGINT, id="compiling"),
        pytest.param("in_next_child", SEARCH, signal.SIGTERM, id="timing candidates"),
        pytest.param("in_compiler", HEADER, signal.SIGHUP, id="compiling the header"),
        pytest.param("in_next_child", HEADER, signal.SIGINT, id="in the gate"),
        pytest.param("in_next_child", "*/plain.c*", signal.SIGTERM, id="timing the header"),
    ],
)
def test_a_signal_in_any_phase(where, pattern, number, out, cache, checkpoints):
    if "ROPE_FIRST" in pattern:
        shutil.rmtree(cache)
    getattr(checkpoints, where)(pattern)
    with start("--out", out, "--cache", cache, *QUICK, env=checkpoints.environment()) as running:
        checkpoints.wait()
        running.send_signal(number)
        assert "stopped by a signal" in running.stderr.read()
        assert running.wait() == -number
    assert_untouched(out, cache)
    assert_no_survivors(running.pid)


def test_a_reader_of_the_progress_that_leaves(out, cache):
    with start("--out", out, "--cache", cache, *QUICK) as running:
        running.stderr.close()
    assert load_result(out)["problems"]
    assert not list(out.glob(".*")) and not list(cache.glob(".*"))


def test_the_run_after_a_kill_and_a_damaged_cache_reuses_what_is_whole(out, cache, checkpoints):
    checkpoints.in_next_child(SEARCH)
    with start("--out", out, "--cache", cache, *QUICK, env=checkpoints.environment()) as running:
        checkpoints.wait()
        running.kill()
    assert_no_survivors(running.pid)
    assert list(out.glob(".*")) and list(cache.glob(".*"))
    loaded = {path: path.read_bytes() for path in cache.glob("*.so")}
    damaged = [path for path, data in loaded.items() if b"rope_f32_half_d64_portable" in data]
    for path in damaged:
        path.write_bytes(loaded[path][:5000] + b"\xcc" * 64 + loaded[path][5064:])
    ropetune("tune", *SMALL, "--out", out, "--cache", cache)
    assert load_result(out)["compilers"][0]["batches_compiled"] == 1
    assert not list(out.glob(".*")) and not list(cache.glob(".*"))


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (None, "cannot run"),
        ("exit 3", "exit status 3"),
        ('[ "$1" = --version ] || { echo "fatal error: no licence"; exit 1; }', "no licence"),
        ("true", "wrote nothing usable"),
    ],
)
def test_a_compiler_that_is_missing_or_broken(script, words, out, tmp_path):
    cc = tmp_path / "my cc"
    if script:
        cc.write_text(f"#!/bin/sh\n{script}\n")
        cc.chmod(0o755)
    done = ropetune("tune", "--cc", cc, "--out", out, "--cache", tmp_path / "cache", status=1)
    assert words in done.stderr and "my cc" in done.stderr
    assert_untouched(out, tmp_path / "cache")


def test_a_compiler_that_gives_its_version_and_then_hangs(out, tmp_path):
    cc = tmp_path / "cc"
    cc.write_text('#!/bin/sh\n[ "$1" = --version ] && exec cc "$@"\nsleep 1000 &\nwait\n')
    cc.chmod(0o755)
    with start("--cc", cc, "--out", out, "--cache", tmp_path / "cache") as running:
        assert "does not work (no answer" in running.stderr.read() and running.wait() == 1
    assert_untouched(out, tmp_path / "cache")
    assert_no_survivors(running.pid)


@pytest.mark.parametrize(("limit", "place"), [(30_000, "cache"), (700_000, "out")])
def test_no_room_to_write(limit, place, out, cache):
    def restrict():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    done = ropetune("tune", *SMALL, "--out", out, "--cache", cache, status=1, preexec_fn=restrict)
    assert "File too large" in done.stderr and f"{out.parent / place}/" in done.stderr
    assert_untouched(out, cache)


def test_a_full_disk_is_no_fault_of_a_target_in_any_language(out, tmp_path):
    cc = tmp_path / "cc"
    cc.write_text(
        '#!/bin/sh\ncase "$*" in *-DROPE_FIRST*) ;; *) exec cc "$@" ;; esac\n'
        '[ "$LANGUAGE" = de ] && echo "Kein Speicherplatz" || echo "No space left on device"\n'
        "exit 1\n"
    )
    cc.chmod(0o755)
    flags = ["--cc", cc, "--out", out, "--cache", tmp_path / "cache"]
    done = ropetune("tune", *flags, status=1, env={**os.environ, "LANGUAGE": "de"})
    assert "no room for compiled kernels (No space left on device)" in done.stderr
    assert_untouched(out, tmp_path / "cache")


def test_an_output_folder_that_cannot_be_written(tmp_path):
    (tmp_path / "file").write_text("")
    (tmp_path / "result.json").mkdir()
    for folder in (tmp_path / "file", tmp_path / "file" / "below", "/proc", tmp_path):
        done = ropetune("tune", "--out", folder, status=1)
        assert str(folder) in done.stderr and done.stderr.count("\n") == 1


@pytest.mark.slow
def test_a_busy_neighbour_is_recorded(cache, tmp_path, checkpoints):
    def confine():
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])

    flags = ["--out", tmp_path, "--cache", cache, "--tokens", 1]
    checkpoints.passing(SEARCH)
    checkpoints.passing(HEADER)
    options = {"env": checkpoints.environment(), "stdout": subprocess.DEVNULL}
    with start(*flags, preexec_fn=confine, **options) as running:
        checkpoints.wait()
        with subprocess.Popen(["sh", "-c", "while :; do :; done"], preexec_fn=confine) as neighbour:
            try:
                checkpoints.wait()
            finally:
                neighbour.kill()
        assert "noisy" in running.stderr.read()
    (timed,) = load_result(tmp_path)["problems"][0]["cases"]
    assert timed["noisy"] and timed["samples_dropped"] > 0
