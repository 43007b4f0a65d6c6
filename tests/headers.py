"""Headers whose winners are any candidates of any target, from a result that is made up."""

from functools import cache
from itertools import product
from typing import NamedTuple

from gen import header
from gen.candidate import Candidate
from gen.lists import FLOAT_BYTES
from gen.operations import OPERATIONS
from gen.ops.rotation.space import LAYOUTS
from gen.targets import TARGETS

AWKWARD_PAIRS = 54  # whole vectors and a partial one, at every vector length
LONG_PAIRS = 128  # wide enough for every form
LLAMA3 = {"type": "llama3", "factor": 8.0, "original_max_position": 8192}
SPEC = {"layout": "half", "head_dim": 128, "q_heads": 4, "kv_heads": 2, "base": 500000.0}
SPEC |= {"max_position": 131072, "scaling": LLAMA3}
SHAPE = {"q_heads": SPEC["q_heads"], "kv_heads": SPEC["kv_heads"]}


class Winner(NamedTuple):
    problem: dict
    candidate: Candidate


def rotation(op="rotate", dtype="f32", layout="half", pairs=64):
    key = {"op": op, "dtype": dtype, "layout": layout, "pairs": pairs, "distance": pairs}
    return {"operation": "rotation", "key": key, "shape": SHAPE}


def problems(ops=("rotate",), pairs=64):
    """Each type and layout of these rotations. The default is the default search."""
    return [rotation(*each, pairs) for each in product(ops, FLOAT_BYTES, LAYOUTS)]


def alibi_problems():
    keys = ({"op": "alibi", "dtype": dtype} for dtype in FLOAT_BYTES)
    return [{"operation": "alibi", "key": key, "shape": SHAPE} for key in keys]


def attention(op="decode", tokens=1, cache="f16", group=4, width=64, *, unrotated=False):
    key = {"op": op, "k_dtype": cache, "v_dtype": cache, "head_dim": width, "value_dim": width}
    key |= {"group": group, "tokens": tokens, "unrotated": unrotated}
    return {"operation": "attention", "key": key, "shape": SHAPE}


def attention_problems():
    """Between them, every type of cache, tiles of several heights, and unrotated keys."""
    decoding = [attention(cache=each) for each in ("f16", "q8_0", "q4_0")]
    awkward = [attention("batch", 3, "bf16", 3, 80), attention(group=7, width=40, unrotated=True)]
    return [*decoding, *awkward, attention("prefill", 64)]


def searched(problem, target):
    """A problem's candidates, without the fallback."""
    operation = OPERATIONS[problem["operation"]]
    fallbacks = {each.kernel for each in operation.fallbacks(target)}
    found = operation.candidates(problem["key"], target)
    return [Winner(problem, each) for each in found if each.kernel not in fallbacks]


def every_kernel(listed, target):
    """One candidate for each kernel of the search, taking its run-time axes in turn."""
    found = {}
    for problem in listed:
        for each in searched(problem, target):
            found.setdefault(each.candidate.kernel, []).append(each)
    return [each[i % len(each)] for i, each in enumerate(found.values())]


def streamed(target, pairs=64):
    """The kernels that only a copy has."""
    copies = every_kernel(problems(("copy",), pairs), target)
    return [each for each in copies if each.candidate.axes["stream"]]


def each_form(target):
    """A few candidates that cover a target's forms, stores and peels; first, f32 half-split."""
    found = {}
    for each in every_kernel(problems(pairs=AWKWARD_PAIRS), target):
        found.setdefault(each.candidate.axes["form"], []).append(each)
    for each in every_kernel(problems(pairs=LONG_PAIRS), target):
        found.setdefault(each.candidate.axes["form"], [each])
    forms = [each[5 * i % len(each)] for i, each in enumerate(found.values())]
    unaligned = every_kernel([rotation("unaligned")], target)
    return forms + streamed(target, AWKWARD_PAIRS)[::2] + unaligned[:1]


def _won_by(problem, candidate):
    return problem | {
        "compiler": 0,
        "core_kind": 0,
        "cases": [{"size": 1, "winner": candidate.name}],
        "candidates": [{"name": candidate.name, "axes": candidate.axes}],
    }


def made_up_header(winners=(), *, targets=None, prefix="rope", model="made up", spec=SPEC):
    """The header's text. Earlier winners are preferred; `targets` names the only ones to keep."""
    left_out = [each.name for each in TARGETS if targets and each.name not in targets]
    compiler = {"family": "gcc", "version": "none", "flags": ""}
    compiler["targets"] = [{"name": name, "status": "failed"} for name in left_out]
    result = {
        "ropetune": "0",
        "date": "never",
        "host": {"cpu": "none", "arch": "none", "microarchitecture": None},
        "compilers": [compiler],
        "model": {"name": model, "layers": [], "specs": [spec]},
        "threading": {"threads": 1, "pay_from": 0},
        "problems": [_won_by(*each) for each in winners],
    }
    return header.header(result, prefix)


@cache
def covering_header(*names):
    """Each form of the named targets, or of all, beside their fallbacks and portable C."""
    targets = [each for each in reversed(TARGETS) if each.name in names or not names]
    winners = [each for target in targets for each in each_form(target)]
    return made_up_header(winners, targets=["portable", *(each.name for each in targets)])
