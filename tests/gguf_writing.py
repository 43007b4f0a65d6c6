"""Writes small GGUF files for the reader's tests."""

import gguf
import numpy as np
import pytest
from inspecting import picked

Type = gguf.GGUFValueType
SHAPE = {
    "block_count": 8,
    "context_length": 8192,
    "embedding_length": 512,
    "attention.head_count": 4,
}
TYPES = {bool: Type.BOOL, int: Type.UINT32, float: Type.FLOAT32, str: Type.STRING, list: Type.ARRAY}


def yarn(factor, trained):
    return {
        "rope.scaling.type": "yarn",
        "rope.scaling.factor": factor,
        "rope.scaling.original_context_length": trained,
    }


def finish(writer):
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def write_model(path, architecture, keys=(), tensors=(), **options):
    """A key's value may be a (value, type) pair, or None to leave it out."""
    writer = gguf.GGUFWriter(path, architecture, **options)
    writer.add_token_list(["a", "β", ""])
    for key, value in {**SHAPE, **dict(keys)}.items():
        if value is not None:
            typed = value if isinstance(value, tuple) else (value, TYPES[type(value)])
            writer.add_key_value(f"{architecture}.{key}", *typed)
    for name, values in {"token_embd": [0] * 8, **dict(tensors)}.items():
        writer.add_tensor(f"{name}.weight", np.array(values, dtype=np.float32))
    finish(writer)
    return path


def assert_same_rotation(found, wanted):
    for got, want in zip(found, wanted, strict=True):
        assert picked(got, "head_dim rotary_offset") == picked(want, "head_dim rotary_offset")
        assert got["inv_freq"] == pytest.approx(want["inv_freq"], rel=1e-6, abs=0)
        assert got["attention_factor"] == pytest.approx(want["attention_factor"], rel=1e-6)
