"""The runtime's layers include only downwards, and one file talks to each outside library."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
LAYERS = [
    "base",
    "model",
    "host",
    "candidates",
    "check",
    "measure",
    "ops",
    "tune",
    "results",
    "cli",
]


def includes(folder):
    """Each (file relative to the folder, the name that it includes)."""
    return [
        (path.relative_to(folder), name)
        for path in sorted(folder.rglob("*.[ch]"))
        for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', path.read_text(), re.MULTILINE)
    ]


def upward_includes(runtime):
    return [
        f"{path} includes {name}"
        for path, name in includes(runtime)
        if set(Path(name).parts) & set(LAYERS[LAYERS.index(path.parts[0]) + 1 :])
    ]


def test_every_folder_is_a_layer():
    assert {path.name for path in (ROOT / "runtime").iterdir()} <= set(LAYERS)


def test_layers_include_only_downwards():
    assert includes(ROOT / "runtime")
    assert upward_includes(ROOT / "runtime") == []


@pytest.mark.parametrize("name", ['"cli/commands.h"', '"../tune/run.h"', "<check/gate.h>"])
def test_an_upward_include_is_noticed(tmp_path, name):
    (tmp_path / "host").mkdir()
    (tmp_path / "host" / "a.c").write_text(f'#include "base/text.h"\n# include {name}\n')
    assert upward_includes(tmp_path) == [f"host/a.c includes {name[1:-1]}"]


def test_an_operation_is_named_only_in_its_own_places():
    """The model readers say which one a model has, and the front passes the older calls on."""
    own = ["*/alibi", "gen/ops/alibi.py", "runtime/ops/alibi", "runtime/model", "templates/front"]
    own += ["templates/attention", "runtime/ops/attention"]  # ALiBi is also one of its options
    allowed = [path for pattern in [*own, "templates/operations.h"] for path in ROOT.glob(pattern)]
    sources = [
        p for top in ("bench", "gen", "runtime", "templates") for p in (ROOT / top).rglob("*")
    ]
    naming = [
        p
        for p in sources
        if p.is_file() and p.suffix != ".pyc" and "alibi" in p.read_text().lower()
    ]
    assert naming and [p for p in naming if not any(map(p.is_relative_to, allowed))] == []


@pytest.mark.parametrize("library", [r"papi\.h", r"hwloc.*", r"json\.h|json-c/.*"])
def test_one_file_talks_to_each_library(library):
    users = {path for path, name in includes(ROOT / "runtime") if re.fullmatch(library, name)}
    assert len(users) == 1, users
