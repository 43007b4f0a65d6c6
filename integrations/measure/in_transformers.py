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
    """Takes the place of the rotation that the attention layers call, ours or the model's."""

    def __init__(self, names: dict[str, Any]) -> None:
        self.rotate: Callable[..., Any] = names["apply_rotary_pos_emb"]
        self.times: list[float] = []
        names["apply_rotary_pos_emb"] = self

    def __call__(self, *given: Any) -> Any:
        start = time.perf_counter()
        result = self.rotate(*given)
        self.times.append(time.perf_counter() - start)
        return result

    def read(self) -> float:
        times, self.times = self.times, []
        return sum(times) / len(times)


def main(thread_counts: list[int], rounds: int) -> None:
    model = transformers.AutoModelForCausalLM.from_pretrained(subject.folder(), dtype=torch.float32)
    ids = torch.tensor([subject.tokens(PROMPT + STEPS)])
    torch.set_grad_enabled(False)
    attention = model.model.layers[0].self_attn
    ropetune_torch.patch(model)
    watches = [Stopwatch(f.__globals__) for f in (type(attention).forward, attention.forward)]

    def measure(tuned: bool) -> list[float]:
        (ropetune_torch.patch if tuned else ropetune_torch.unpatch)(model)
        cache = transformers.DynamicCache(config=model.config)
        times = []
        for batches in ([ids[:, :PROMPT]], ids[:, PROMPT:].split(1, 1)):
            start = time.perf_counter()
            for batch in batches:
                model(batch, past_key_values=cache, logits_to_keep=1)
            times += [time.perf_counter() - start, watches[tuned].read()]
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
