"""llama.cpp, as built for the host, through the bindings that come with it."""

import os
import sys
from pathlib import Path

sys.path.append(os.environ["GGML_PREFIX"])

import llama_cpp

LIBRARY = llama_cpp.llama_cpp._lib._name
TYPES = {"f32": llama_cpp.GGML_TYPE_F32, "f16": llama_cpp.GGML_TYPE_F16}


def load(gguf: Path, cache: str, threads: int, logits_all: bool = False) -> llama_cpp.Llama:
    return llama_cpp.Llama(
        str(gguf),
        n_ctx=1024,
        n_threads=threads,
        n_threads_batch=threads,
        type_k=TYPES[cache],
        type_v=TYPES[cache],
        logits_all=logits_all,
        verbose=False,
    )


def shift(model: llama_cpp.Llama, keep: int, drop: int) -> None:
    """Drops tokens from the context. The next evaluation rotates the later keys back."""
    memory = llama_cpp.llama_get_memory(model.ctx)
    llama_cpp.llama_memory_seq_rm(memory, 0, keep, keep + drop)
    llama_cpp.llama_memory_seq_add(memory, 0, keep + drop, -1, -drop)
    model.n_tokens -= drop
