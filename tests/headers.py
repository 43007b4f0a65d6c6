"""Headers whose winners are any candidates of any target, from a result that is made up."""

from functools import cache
from itertools import product

from gen import header, space
from gen.space import Problem
from gen.targets import TARGETS

AWKWARD_PAIRS = 54  # whole vectors and a partial one, at every vector length
LONG_PAIRS = 128  # wide enough for every form
LLAMA3 = {"type": "llama3", "factor": 8.0, "original_max_position": 8192}
SPEC = {"layout": "half", "head_dim": 128, "q_heads": 4, "kv_heads": 2, "base": 500000.0}
SPEC |= {"max_position": 131072, "scaling": LLAMA3}


def problems(ops=("rotate",), pairs=64):
    """Each type and layout of these operations. The default is the default search."""
    return [
        Problem(op, dtype, layout, *(() if op == "alibi" else (pairs, pairs)))
        for op, dtype, layout in product(ops, space.DTYPES, space.LAYOUTS)
        if op != "alibi" or layout == "half"
    ]


def every_kernel(posed, target):
    """One candidate for each kernel of the search, taking its run-time axes in turn."""
    found = {}
    for problem in posed:
        for candidate in space.candidates(problem, target):
            found.setdefault(candidate.kernel, []).append(candidate)
    return [each[i % len(each)] for i, each in enumerate(found.values())]


def streamed(target, pairs=64):
    """The kernels that only a copy has."""
    return [each for each in every_kernel(problems(("copy",), pairs), target) if each.kernel.stream]


def each_form(target):
    """A few candidates that cover a target's forms, stores and leads; first, f32 half-split."""
    found = {}
    for candidate in every_kernel(problems(pairs=AWKWARD_PAIRS), target):
        found.setdefault(candidate.kernel.form, []).append(candidate)
    for candidate in every_kernel(problems(pairs=LONG_PAIRS), target):
        found.setdefault(candidate.kernel.form, [candidate])
    forms = [each[5 * i % len(each)] for i, each in enumerate(found.values())]
    unaligned = every_kernel(problems(("unaligned",))[:1], target)
    return forms + streamed(target, AWKWARD_PAIRS)[::2] + unaligned[:1]


def _won_by(candidate):
    problem = candidate.kernel.problem
    return vars(problem) | {
        "q_heads": SPEC["q_heads"],
        "kv_heads": SPEC["kv_heads"],
        "compiler": 0,
        "core_kind": 0,
        "contests": [{"tokens": 1, "winner": candidate.name}],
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
        "problems": [_won_by(candidate) for candidate in winners],
    }
    return header.header(result, prefix)


@cache
def covering_header(*names):
    """Each form of the named targets, or of all, beside their general kernels and portable C."""
    targets = [each for each in reversed(TARGETS) if each.name in names or not names]
    winners = [candidate for target in targets for candidate in each_form(target)]
    return made_up_header(winners, targets=["portable", *(each.name for each in targets)])
