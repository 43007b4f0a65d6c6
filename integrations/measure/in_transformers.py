"""Times the calls of apply_rotary_pos_emb in the running model, and the model as a whole."""

import sys
import time
from collections.abc import Callable
from typing import Any

import paired
import ropetune_torch
import subject
import torch
import transformers

PROMPT, STEPS = 512, 8


class Stopwatch:
    """Times the rotation that attention layers call, ours or the model's."""

    def __init__(self) -> None:
        self.times: list[float] = []

    def watch(self, forward: Callable[..., Any]) -> None:
        rotate = forward.__globals__["apply_rotary_pos_emb"]

        def timed(*given: Any) -> Any:
            start = time.perf_counter()
            result = rotate(*given)
            self.times.append(time.perf_counter() - start)
            return result

        forward.__globals__["apply_rotary_pos_emb"] = timed

    def read(self) -> float:
        """The mean time of a call since the last reading."""
        times, self.times = self.times, []
        return sum(times) / len(times)


def main(thread_counts: list[int], rounds: int) -> None:
    model = transformers.AutoModelForCausalLM.from_pretrained(subject.folder(), dtype=torch.float32)
    ids = torch.tensor([subject.tokens(PROMPT + STEPS)])
    torch.set_grad_enabled(False)
    ropetune_torch.patch(model)
    layers = [layer.self_attn for layer in model.model.layers]
    patched_forwards = [layer.forward for layer in layers]
    stopwatch = Stopwatch()
    stopwatch.watch(type(layers[0]).forward)
    for forward in patched_forwards:
        stopwatch.watch(forward.__self__.function)

    def measure(tuned: bool) -> list[float]:
        ropetune_torch.unpatch(model)
        if tuned:
            for layer, forward in zip(layers, patched_forwards, strict=True):
                layer.forward = forward
        cache = transformers.DynamicCache(config=model.config)
        times = []
        for batches in ([ids[:, :PROMPT]], ids[:, PROMPT:].split(1, 1)):
            start = time.perf_counter()
            for batch in batches:
                model(batch, past_key_values=cache, logits_to_keep=1)
            times += [time.perf_counter() - start, stopwatch.read()]
        return times

    paired.heading(f"transformers {transformers.__version__} on PyTorch {torch.__version__}")
    for threads in thread_counts:
        torch.set_num_threads(threads)
        prefill, prefill_rope, decode, decode_rope = paired.alternate(measure, rounds)
        paired.time_row(f"Rotation, prefill of {PROMPT}", threads, prefill_rope)
        paired.time_row("Rotation, decode", threads, decode_rope)
        paired.rate_row("Model, prefill", threads, prefill, PROMPT)
        paired.rate_row("Model, decode", threads, decode, STEPS)


if __name__ == "__main__":
    main([*map(int, sys.argv[1:])], 5)
