"""The search space, the tiling and the text that the generator writes."""

import re
import subprocess
import sys
from itertools import product

import pytest
from running import ROOT, ROPETUNE

from gen import ctext, space
from gen.header import winner_rows
from gen.render import kernel_source
from gen.space import Candidate, Problem
from gen.targets import BY_NAME, TARGETS
from gen.tiles import tiles

FIXED = [target for target in TARGETS if target.lanes]


def all_candidates(pairs):
    for op, dtype, layout, target in product(space.OPS[:-1], space.DTYPES, space.LAYOUTS, TARGETS):
        problem = Problem(op, dtype, layout, pairs, pairs)
        yield from ((problem, each) for each in space.candidates(problem, target))


def test_names_are_distinct_and_axes_read_back():
    found = list(all_candidates(40))
    assert len({each.name for _, each in found}) == len(found) > 1000
    assert all(Candidate.read(problem, each.axes) == each for problem, each in found)


def test_no_two_kernels_of_a_problem_have_the_same_code():
    problem = Problem("rotate", "bf16", "half", 64, 64)
    kernels = {each.kernel for target in TARGETS for each in space.candidates(problem, target)}
    assert len({kernel_source(k).replace(k.name, "") for k in kernels}) == len(kernels) > 20


@pytest.mark.parametrize("target", FIXED, ids=lambda target: target.name)
def test_tiles_cover_every_pair_once(target):
    for pairs in [*range(1, 70), 128, 255, 512]:
        problems = [
            Problem(op, dtype, "half", pairs, pairs)
            for op, dtype in [("rotate", "bf16"), ("rotate", "f32"), ("unaligned", "f32")]
        ]
        for kernel in {each.kernel for p in problems for each in space.candidates(p, target)}:
            covered, i = [], 0
            for tile in tiles(kernel):
                while i + int(tile.span) <= (int(tile.span) if tile.once else pairs):
                    for step in tile.steps:
                        first = i + int(step.pair())
                        covered += range(first, first + int(step.pairs) * len(step.ids))
                    i += int(tile.span)
            assert covered == list(range(pairs)), kernel.name


def test_a_target_for_one_type_has_general_kernels_for_it_alone():
    kernels = space.general_kernels(BY_NAME["avx512bf16"])
    assert [(each.problem.op, each.problem.dtype) for each in kernels] == [
        ("rotate", "bf16"),
        ("rotate", "bf16"),
        ("alibi", "bf16"),
    ]


def test_kernel_templates_name_no_instruction_set():
    for path in ROOT.glob("templates/*/*.c.j2"):
        assert not re.search(r"_mm|avx|neon|sve|rvv", path.read_text(), re.IGNORECASE), path


def test_winners_serve_by_rows_and_one_for_ram_leaves_small_calls_alone():
    problem = Problem("copy", "f32", "half", 64, 64)
    found = list(space.candidates(problem, BY_NAME["avx2"]))
    usual, streamed = found[0], next(each for each in found if each.kernel.stream)

    def ranges(*winners):
        record = vars(problem) | {"q_heads": 32, "kv_heads": 8}
        record["contests"] = [{"tokens": n, "winner": each.name} for n, each in winners]
        record["candidates"] = [{"name": each.name, "axes": each.axes} for each in found]
        return [(row.min_rows, row.max_rows) for row in winner_rows(record, "")]

    assert ranges((1024, usual), (4096, streamed)) == [(1, 2048 * 40), (2048 * 40 + 1, None)]
    assert ranges((1, usual), (3000, streamed)) == [(1, 1000 * 40), (1000 * 40 + 1, None)]
    assert ranges((3000, streamed), (9000, streamed)) == [(1000 * 40 + 1, None)]


def test_users_text_is_not_renamed():
    text = f"rope_a ROPE_B europe_c {ctext.string_literal('rope_d')} {ctext.comment('*/ ROPE_E')}"
    assert ctext.with_prefix(text, "my") == 'my_a MY_B europe_c "rope_d" _/ ROPE_E'


def test_the_script_reproduces_the_coefficients():
    printed = subprocess.check_output(
        [sys.executable, ROOT / "scripts" / "fit_sincos.py"], text=True
    )
    series = (ROOT / "templates" / "lib" / "series.h").read_text()
    coefficients = re.findall(r"\S+F", printed)
    assert len(coefficients) == 6
    assert re.findall(r"-?\d\.\d{5,}(?:e-\d+)?F", series) == coefficients


def test_a_sample_of_phases_meets_the_stated_bound():
    done = subprocess.run(
        [ROPETUNE.parent / "tests" / "sweep", "4099"], capture_output=True, text=True
    )
    assert done.returncode == 0 and done.stdout.startswith("1047809 phases"), done.stdout
