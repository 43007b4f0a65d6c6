"""Times a chain of RotaryEmbedding nodes, with ONNX Runtime's cost for each, and the model."""

import functools
import sys
import time

import numpy as np
import onnx_llama
import onnxruntime
import paired
import retarget
import subject
from onnx import TensorProto, helper

CHAIN = 200
PROMPT, STEPS = 512, 8
# operator, type, heads, head_dim, tokens, heads before tokens, interleaved
CASES = [
    ("opset 23", np.float32, 9, 64, 1, False, 0),
    ("opset 23", np.float32, 9, 64, 16, False, 0),
    ("opset 23", np.float32, 9, 64, 64, False, 0),
    ("opset 23", np.float32, 9, 64, 512, False, 0),
    ("opset 23", np.float32, 9, 64, 64, True, 0),
    ("opset 23", np.float32, 9, 64, 64, False, 1),
    ("opset 23", np.float16, 9, 64, 64, False, 0),
    ("contrib", np.float32, 9, 64, 1, False, 0),
    ("contrib", np.float32, 9, 64, 64, False, 0),
]


def report_chain(threads: int, case: tuple[str, type, int, int, int, bool, int]) -> None:
    operator, dtype, heads, head_dim, tokens, heads_first, interleaved = case
    shape = (1, heads, tokens, head_dim) if heads_first else (1, tokens, heads * head_dim)
    g = onnx_llama.Graph()
    angles = [*map(g.constant, onnx_llama.tables(head_dim, 1e4, dtype))]
    inputs = ["positions", *angles] if operator == "contrib" else [*angles, "positions"]
    domain = retarget.CONTRIB if operator == "contrib" else ""
    x = "x"
    for _ in range(CHAIN):
        x = g.add(
            "RotaryEmbedding", x, *inputs, domain=domain, num_heads=heads, interleaved=interleaved
        )
    info = helper.make_tensor_value_info
    x_info = info("x", helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)
    model = g.model([x_info, info("positions", TensorProto.INT64, (1, tokens))], [x])
    feed = {
        "x": np.random.default_rng(0).normal(size=shape).astype(dtype),
        "positions": np.arange(100, 100 + tokens)[None],
    }
    runs = [
        functools.partial(onnx_llama.session(model, tuned, threads).run, None, feed)
        for tuned in (False, True)
    ]
    repeats = 1 + 32 // tokens
    (rounds,) = paired.alternate(lambda tuned: [paired.seconds(runs[tuned], repeats) / CHAIN], 21)
    name = f"{operator}, {np.dtype(dtype).name}{', interleaved' * interleaved}, {list(shape)}"
    paired.time_row(name, threads, rounds)


def report_model(threads: int, rounds: int) -> None:
    model = onnx_llama.build(subject.folder())
    sessions = [onnx_llama.session(model, tuned, threads) for tuned in (False, True)]
    ids = subject.tokens(PROMPT + STEPS)

    def measure(tuned: bool) -> list[float]:
        start = time.perf_counter()
        _, past = onnx_llama.step(sessions[tuned], ids[:PROMPT])
        middle = time.perf_counter()
        for each in ids[PROMPT:]:
            _, past = onnx_llama.step(sessions[tuned], [each], past)
        return [middle - start, time.perf_counter() - middle]

    prefill, decode = paired.alternate(measure, rounds)
    paired.rate_row("Model, prefill", threads, prefill, PROMPT)
    paired.rate_row("Model, decode", threads, decode, STEPS)


if __name__ == "__main__":
    paired.heading(f"ONNX Runtime {onnxruntime.__version__}")
    for count in map(int, sys.argv[1:]):
        for each_case in CASES:
            report_chain(count, each_case)
    report_model(int(sys.argv[-1]), 5)
