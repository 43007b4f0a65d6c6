"""Results of machines that do not exist, with figures whose right answers are known."""

import json

from headers import rotation, searched

from gen.targets import BY_NAME

X86 = ("portable", "avx128", "avx2", "avx512")
ARM = ("portable", "neon")
COUNTERS = ["cycles", "instructions", "l1d_misses"]
ESTIMATE = (1, 0.999, 1.001)


def x86(name, vendor, family, model):
    return {"arch": "x86_64", "cpu": name, "vendor": vendor, "family": family, "model": model}


def arm(name, part):
    return {"arch": "aarch64", "cpu": name, "vendor": "ARM", "implementer": 0x41, "part": part}


# Named as QEMU's -cpu models are.
HASWELL = x86("Haswell", "GenuineIntel", 6, 60)
ROME = x86("EPYC-Rome", "AuthenticAMD", 23, 49)
ICELAKE = x86("Icelake-Server", "GenuineIntel", 6, 106)
N1 = arm("neoverse-n1", 0xD0C)
A72 = arm("cortex-a72", 0xD08)


def candidates_of(target, dtype="f32", layout="half"):
    """A target's candidates for the one shape that is used here."""
    return [
        each.candidate for each in searched(rotation("rotate", dtype, layout, 32), BY_NAME[target])
    ]


def pick(target, index, trig="fly"):
    usual = [each for each in candidates_of(target) if not each.for_ram]
    return [each.name for each in usual if each.axes["trig"] == trig][index]


def problem(targets, ratios, ns, tokens, dtype="f32", layout="half"):
    """`ratios` gives some candidates' times over the floor, which takes `ns` a token; the rest
    take 3. None is not timed, and a word is the outcome."""

    def candidate(one):
        ratio = ratios.get(one.name, 3)
        record = {"name": one.name, "axes": dict(one.axes), "outcome": "passed"}
        if isinstance(ratio, str):
            return record | {"outcome": ratio, "detail": "as planted"}
        timings = [
            ratio
            and {
                "stage": "final",
                "ns": [ratio * ns * count * each for each in ESTIMATE],
                "floor_ratio": ratio,
                "counters": [ratio * 128 * count, 512 * count, None],
            }
            for count in tokens
        ]
        return record | {"error": 1e-7, "timings": timings}

    candidates = [candidate(one) for each in targets for one in candidates_of(each, dtype, layout)]
    timed = [each for each in candidates if each.get("timings", [None])[0]]
    winner = min(timed, key=lambda each: each["timings"][0]["floor_ratio"])
    best = winner["timings"][0]["floor_ratio"]
    for timing in (timing for each in timed for timing in each["timings"]):
        timing["over_winner"] = [timing["floor_ratio"] / best * each for each in ESTIMATE]
    cases = [
        {
            "size": count,
            "bytes": 4096 * count,
            "elements": 512 * count,
            "working_set": 2048 * count,
            "winner": winner["name"],
            "ties": [],
            "noise": 0.01,
            "drift": 0,
            "cpu_share": 1,
            "noisy": False,
            "pinned": True,
            "header_ns": timing["ns"],
            "floor_ns": [ns * count * each for each in ESTIMATE],
            "floor_ratio": [timing["floor_ratio"] * each for each in ESTIMATE],
            "plain_ns": None,
            "plain_speedup": None,
        }
        for count, timing in zip(tokens, winner["timings"], strict=True)
    ]
    return rotation("rotate", dtype, layout, 32) | {
        "shape": {"head_dim": 64, "q_heads": 6, "kv_heads": 2, "shared_key": False},
        "unit": "tokens",
        "spec": 0,
        "compiler": 0,
        "core_kind": 0,
        "cases": cases,
        "candidates": candidates,
    }


def result(cpu, ratios=None, ns=100, tokens=(1, 16), usable=3, family="gcc"):
    """A machine that runs the first `usable` targets of its architecture."""
    targets = X86 if cpu["arch"] == "x86_64" else ARM
    unknown = "family model stepping implementer part microarchitecture governor virtualisation"
    host = dict.fromkeys(unknown.split()) | cpu
    host |= {"caches": {"l1d": 32768, "l2": 1 << 20, "l3": None}, "cores": 4}
    host |= {"core_kind": "uniform", "os": "Linux 6.1"}
    compiler = {"family": family, "version": f"{family} 12", "flags": "-O2"}
    compiler["targets"] = [
        {"name": name, "status": "usable" if i < usable else "absent", "reason": None}
        for i, name in enumerate(targets)
    ]
    spec = {"layout": "half", "head_dim": 64, "q_heads": 6, "kv_heads": 2, "base": 1e4}
    return {
        "format": 2,
        "ropetune": "0.1.0",
        "templates": "0" * 16,
        "date": "2027-01-01",
        "seconds": 1,
        "host": host,
        "other_core_kinds": [],
        "compilers": [compiler],
        "model": {"name": "tiny", "layers": [0, 0], "specs": [spec]},
        "settings": {"tokens": list(tokens), "threads": 1, "max_isa": None, "budget": 1, "seed": 1},
        "counters": {"library": "PAPI", "names": COUNTERS, "events": ["a", "b", None]}
        | {"reason": None, "advice": None},
        "threading": {"threads": 2, "pay_from": 16},
        "accuracy": [{"position": 15, "error": 8e-8}, {"position": 2**31 - 1, "error": 1e-7}],
        "problems": [problem(targets[:usable], ratios or {}, ns, tokens)],
    }


def save(folder, *results):
    paths = [folder / f"{i}.json" for i in range(len(results))]
    for path, each in zip(paths, results, strict=True):
        path.write_text(json.dumps(each))
    return paths
