"""The search space, the tiling and the text that the generator writes."""

import re
import subprocess
import sys
from itertools import product

import pytest
from headers import alibi_problems, problems, rotation, searched
from running import ROOT, ROPETUNE

from gen import ctext
from gen.available import nearest
from gen.kernel_lists import winner_rows
from gen.operations import OPERATIONS
from gen.ops.rotation.space import CALLS
from gen.render import kernel_source
from gen.targets import BY_NAME, TARGETS

FIXED = [target for target in TARGETS if target.lanes]


def test_names_are_distinct_and_axes_read_back():
    listed = problems(CALLS, 40) + alibi_problems()
    found = [each for pair in product(listed, TARGETS) for each in searched(*pair)]
    assert len({each.name for _, each in found}) == len(found) > 1000
    assert all(nearest(problem, "", each.axes) == each for problem, each in found)


def test_no_two_kernels_of_a_problem_have_the_same_code():
    problem = rotation(dtype="bf16")
    kernels = {each.kernel for target in TARGETS for _, each in searched(problem, target)}
    assert len({kernel_source(k).replace(k.name, "") for k in kernels}) == len(kernels) > 20


@pytest.mark.parametrize("target", FIXED, ids=lambda target: target.name)
def test_tiles_cover_every_pair_once(target):
    kinds = [("rotate", "bf16"), ("rotate", "f32"), ("unaligned", "f32")]
    for pairs, (op, dtype) in product([*range(1, 70), 128, 255, 512], kinds):
        for kernel in {
            each.kernel for _, each in searched(rotation(op, dtype, pairs=pairs), target)
        }:
            covered, i = [], 0
            for tile in kernel.values["tiles"]:
                while i + int(tile.span) <= (int(tile.span) if tile.once else pairs):
                    for step in tile.steps:
                        first = i + int(step.pair())
                        covered += range(first, first + int(step.pairs) * len(step.ids))
                    i += int(tile.span)
            assert covered == list(range(pairs)), kernel.name


def test_a_target_for_one_type_has_fallbacks_for_it_alone():
    for name in ("rotation", "alibi"):
        found = OPERATIONS[name].fallbacks(BY_NAME["avx512bf16"])
        assert found and all("ROPE_BF16" in each.key for each in found)


def test_a_candidate_is_redundant_only_beside_one_with_a_longer_block():
    found = {each.name: each for _, each in searched(rotation(), BY_NAME["avx2"])}
    assert found["rope_f32_half_d128_avx2_rows_table_b16"].redundant_up_to == 16
    assert found["rope_f32_half_d128_avx2_rows_table_b64"].redundant_up_to == 0
    assert found["rope_f32_half_d128_avx2_rows_fly_b16"].redundant_up_to == 0
    assert "rope_f32_half_d128_avx2_rows_fly_b64" not in found


def test_kernel_templates_name_no_instruction_set():
    for path in ROOT.glob("templates/*/**/*.c.j2"):
        assert not re.search(r"_mm|avx|neon|sve|rvv", path.read_text(), re.IGNORECASE), path


def test_winners_serve_by_rows_and_one_for_ram_leaves_small_calls_alone():
    problem = rotation("copy") | {"shape": {"q_heads": 32, "kv_heads": 8}}
    found = [each for _, each in searched(problem, BY_NAME["avx2"])]
    usual, streamed = found[0], next(each for each in found if each.axes["stream"])

    def ranges(*winners):
        record = problem | {"cases": [{"size": n, "winner": each.name} for n, each in winners]}
        record["candidates"] = [{"name": each.name, "axes": each.axes} for each in found]
        return [(row.min_size, row.max_size) for row in winner_rows(record, "")]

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
    series = (ROOT / "templates" / "rotation" / "series.h").read_text()
    coefficients = re.findall(r"\S+F", printed)
    assert len(coefficients) == 6
    assert re.findall(r"-?\d\.\d{5,}(?:e-\d+)?F", series) == coefficients


def test_a_sample_of_phases_meets_the_stated_bound():
    done = subprocess.run(
        [ROPETUNE.parent / "tests" / "sweep", "4099"], capture_output=True, text=True
    )
    assert done.returncode == 0 and done.stdout.startswith("1047809 phases"), done.stdout
