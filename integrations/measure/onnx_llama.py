"""A Llama checkpoint as an opset 23 graph with a KV cache, and sessions to run graphs in."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import retarget
import subject
from onnx import TensorProto, helper, numpy_helper
from safetensors.torch import load_file

POSITIONS = 2048


class Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def constant(self, values: np.ndarray) -> str:
        self.constants.append(numpy_helper.from_array(values, f"constant{len(self.constants)}"))
        return str(self.constants[-1].name)

    def add(self, op: str, *inputs: str, also: tuple[str, ...] = (), **attributes: Any) -> str:
        output = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [output, *also], **attributes))
        return output

    def model(self, inputs: list[onnx.ValueInfoProto], outputs: list[str]) -> onnx.ModelProto:
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph(self.nodes, "graph", inputs, results, self.constants)
        opsets = [helper.make_opsetid("", 23), helper.make_opsetid(retarget.CONTRIB, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=11)


def tables(head_dim: int, base: float, dtype: type = np.float32) -> list[np.ndarray]:
    angles = np.outer(np.arange(POSITIONS), base ** -(np.arange(0, head_dim, 2) / head_dim))
    return [np.cos(angles).astype(dtype), np.sin(angles).astype(dtype)]


def build(folder: Path) -> onnx.ModelProto:
    """Takes ids, positions and each layer's past K and V; gives logits and the new K and V."""
    config = json.loads((folder / "config.json").read_text())
    weights = {k: v.float().numpy() for k, v in load_file(folder / "model.safetensors").items()}
    heads, kv_heads = config["num_attention_heads"], config["num_key_value_heads"]
    head_dim = config["hidden_size"] // heads
    g = Graph()
    angles = [*map(g.constant, tables(head_dim, float(config["rope_theta"]))), "positions"]

    def project(x: str, name: str) -> str:
        return g.add("MatMul", x, g.constant(weights[f"model.{name}.weight"].T))

    def norm(x: str, name: str) -> str:
        weight = g.constant(weights[f"model.{name}.weight"])
        return g.add("RMSNormalization", x, weight, epsilon=config["rms_norm_eps"])

    x = g.add("Gather", g.constant(weights["model.embed_tokens.weight"]), "ids")
    pasts: list[str] = []
    for layer in (f"layers.{i}" for i in range(config["num_hidden_layers"])):
        h = norm(x, f"{layer}.input_layernorm")
        q, k, v = (project(h, f"{layer}.self_attn.{name}_proj") for name in "qkv")
        q = g.add("RotaryEmbedding", q, *angles, num_heads=heads)
        k = g.add("RotaryEmbedding", k, *angles, num_heads=kv_heads)
        past = [f"{layer}.k", f"{layer}.v"]
        pasts += past
        new = tuple(f"new.{name}" for name in past)
        counts = {"q_num_heads": heads, "kv_num_heads": kv_heads}
        h = g.add("Attention", q, k, v, "", *past, also=new, is_causal=1, **counts)
        x = g.add("Add", x, project(h, f"{layer}.self_attn.o_proj"))
        h = norm(x, f"{layer}.post_attention_layernorm")
        gate, up = (project(h, f"{layer}.mlp.{name}_proj") for name in ("gate", "up"))
        h = g.add("Mul", g.add("Mul", gate, g.add("Sigmoid", gate)), up)
        x = g.add("Add", x, project(h, f"{layer}.mlp.down_proj"))
    logits = project(norm(x, "norm"), "embed_tokens")

    info = helper.make_tensor_value_info
    inputs = [info(name, TensorProto.INT64, [1, "tokens"]) for name in ("ids", "positions")]
    inputs += [info(name, TensorProto.FLOAT, [1, kv_heads, "past", head_dim]) for name in pasts]
    return g.model(inputs, [logits, *(f"new.{name}" for name in pasts)])


def session(model: onnx.ModelProto, tuned: bool, threads: int = 2) -> Any:
    """With `tuned`, the session runs a retargeted copy."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # An idle session's threads would otherwise spin on the cores of the one being timed.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if tuned:
        options.register_custom_ops_library(str(subject.BUILD / "libropetune_onnxruntime.so"))
        model = onnx.load_from_string(model.SerializeToString())
        if not retarget.retarget(model):
            raise ValueError("the model has no RotaryEmbedding node")
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def step(
    llama: Any, ids: list[int], past: list[np.ndarray] | None = None
) -> tuple[np.ndarray, list[np.ndarray]]:
    """The logits of these tokens, and the past for the next ones."""
    slots = llama.get_inputs()[2:]
    past = past or [np.zeros((1, s.shape[1], 0, s.shape[3]), np.float32) for s in slots]
    feed = {slot.name: values for slot, values in zip(slots, past, strict=True)}
    feed |= {"ids": np.array([ids]), "positions": past[0].shape[2] + np.arange(len(ids))[None]}
    logits, *past = llama.run(None, feed)
    return logits[0], past
