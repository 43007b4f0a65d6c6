"""Times the rope nodes of the running model, with ggml_clock.c, and the model as a whole."""

import ctypes
import os
import sys

import llama_session
import paired
import subject

PRELOADS = [str(subject.BUILD / name) for name in ("libggml_clock.so", "libropetune_ggml.so")]
CLOCK, ADAPTER = map(ctypes.CDLL, PRELOADS)
CLOCK.ggml_clock_read.restype = ctypes.c_int64
STOCK = ctypes.CDLL(llama_session.LIBRARY, ctypes.RTLD_GLOBAL)  # where the adapter can find it
PROMPT, STEPS = 512, 32


def report(threads: int, rounds: int) -> None:
    model = llama_session.load(subject.gguf("f16"), "f16", threads)
    layers = int(model.metadata["llama.block_count"])
    ids = subject.tokens(PROMPT + STEPS)

    def run(batches: list[list[int]]) -> tuple[float, float]:
        whole = paired.seconds(lambda: [model.eval(batch) for batch in batches])
        return whole, CLOCK.ggml_clock_read() * 1e-9 / layers / len(batches)

    def measure(library: ctypes.CDLL | None) -> list[float]:
        CLOCK.ggml_clock_choose(library and ctypes.c_void_p(library._handle))
        model.reset()
        times = [*run([ids[:PROMPT]]), *run([[each] for each in ids[PROMPT:]])]
        llama_session.shift(model, 4, PROMPT // 2)
        return [*times, run([ids[:1]])[1]]

    prefill, prefill_rope, decode, decode_rope, shift_rope = paired.alternate(
        lambda tuned: measure(ADAPTER if tuned else STOCK), rounds
    )
    _, prefill_floor, _, decode_floor, _ = paired.alternate(
        lambda tuned: measure(None if tuned else STOCK), 2
    )
    paired.time_row(f"Rotation, prefill of {PROMPT}", threads, prefill_rope)
    paired.time_row("Rotation, decode", threads, decode_rope)
    paired.time_row("Rotation, decode after a context shift", threads, shift_rope)
    paired.time_row("Floor, prefill", threads, prefill_floor)
    paired.time_row("Floor, decode", threads, decode_floor)
    paired.rate_row("Model, prefill", threads, prefill, PROMPT)
    paired.rate_row("Model, decode", threads, decode, STEPS)


if __name__ == "__main__":
    if os.environ.get("LD_PRELOAD") != (wanted := ":".join(PRELOADS)):
        os.execve(sys.executable, sys.orig_argv, os.environ | {"LD_PRELOAD": wanted})
    STOCK.ggml_version.restype = ctypes.c_char_p
    paired.heading(f"llama.cpp with ggml {STOCK.ggml_version().decode()}")
    for count in sys.argv[1:]:
        report(int(count), 21)
