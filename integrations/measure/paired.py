"""Times an engine without and with its adapter in alternating rounds, and prints Markdown rows."""

import statistics
import time
from collections.abc import Callable, Sequence

Rounds = list[tuple[float, float]]  # seconds before and after


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        work()
    return (time.perf_counter() - start) / repeats


def alternate(measure: Callable[[bool], Sequence[float]], rounds: int) -> list[Rounds]:
    """The rounds of each time that `measure(tuned)` returns, after one round to warm up."""
    pairs = []
    for index in range(rounds + 1):
        order = (False, True) if index % 2 else (True, False)
        times = {tuned: measure(tuned) for tuned in order}
        pairs.append(list(zip(times[False], times[True], strict=True)))
    return [list(each) for each in zip(*pairs[1:], strict=True)]


def heading(engine: str) -> None:
    print(f"\n{engine}\n\n| Case | Threads | Before | After | Ratio (quartiles) |")
    print("|---|---|---|---|---|")


def _row(case: str, threads: int, rounds: Rounds, show: Callable[[float], str]) -> None:
    before, after = (show(statistics.median(each)) for each in zip(*rounds, strict=True))
    low, middle, high = statistics.quantiles([a / b for a, b in rounds], method="inclusive")
    ratio = f"{middle:.2f} ({low:.2f} to {high:.2f})"
    print(f"| {case} | {threads} | {before} | {after} | {ratio} |", flush=True)


def time_row(case: str, threads: int, rounds: Rounds) -> None:
    _row(
        case, threads, rounds, lambda s: f"{s * 1e6:.{2 if s < 1e-5 else 1 if s < 1e-4 else 0}f} µs"
    )


def rate_row(case: str, threads: int, rounds: Rounds, tokens: int) -> None:
    _row(case, threads, rounds, lambda s: f"{tokens / s:.1f} tokens/s")
