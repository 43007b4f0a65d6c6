"""The custom operator and the script that points models at it."""

import importlib
import subprocess
import sys

import numpy as np
import onnx
import onnx_llama
import onnxruntime
import pytest
import retarget
import subject
from onnx import TensorProto, helper
from onnx.backend.test.case import node as node_cases
from onnx_llama import session

# Importing the module registers its cases; collect_testcases would make every operator's.
importlib.import_module("onnx.backend.test.case.node.rotaryembedding")
NODE_CASES = [case for case in node_cases._NodeTestCases if "expanded" not in case.name]


def one_node(feed, domain="", **attributes):
    order = ["x", "positions", "cos", "sin"] if domain else ["x", "cos", "sin", "positions"]
    g = onnx_llama.Graph()
    out = g.add("RotaryEmbedding", *(n for n in order if n in feed), domain=domain, **attributes)
    types = {name: helper.np_dtype_to_tensor_dtype(values.dtype) for name, values in feed.items()}
    return g.model([helper.make_tensor_value_info(n, t, None) for n, t in types.items()], [out])


def small_feed(**changes):
    cos, sin = onnx_llama.tables(8, 100.0)
    x = np.random.default_rng(0).normal(size=(2, 3, 16)).astype(np.float32)
    return {"x": x, "cos": cos, "sin": sin, "positions": np.arange(6).reshape(2, 3)} | changes


def test_the_onnx_package_has_its_cases():
    assert len(NODE_CASES) >= 8


@pytest.mark.parametrize("case", NODE_CASES, ids=lambda case: case.name)
def test_the_onnx_packages_node_tests(case):
    for inputs, (expected,) in case.data_sets:
        feed = {info.name: x for info, x in zip(case.model.graph.input, inputs, strict=True)}
        (got,) = session(case.model, tuned=True).run(None, feed)
        np.testing.assert_allclose(got, expected, rtol=case.rtol, atol=case.atol)


@pytest.mark.parametrize("seed", range(150))
def test_random_nodes_match_the_stock_operators(seed):
    rng = np.random.default_rng(seed)
    contrib, partial, heads_first, listed, interleaved, half = rng.integers(2, size=6).tolist()
    dtype = np.float16 if half else np.float32
    batch, heads, tokens = rng.integers(1, [4, 10, 300 if seed % 5 == 0 else 20]).tolist()
    head_dim = int(rng.choice([64, 128, 2 * rng.integers(1, 50)]))
    rotary_dim = 2 * int(rng.integers(1, head_dim // 2 + 1)) if partial else head_dim
    shape = (batch, heads, tokens, head_dim) if heads_first else (batch, tokens, heads * head_dim)
    cos, sin = onnx_llama.tables(head_dim if contrib and seed % 3 == 0 else rotary_dim, 1e4, dtype)
    positions = rng.integers(len(cos), size=(batch, tokens))
    feed = {"x": rng.uniform(-1, 1, shape).astype(dtype), "cos": cos, "sin": sin}
    if listed or contrib:
        feed["positions"] = positions if listed else np.full([1] * (seed % 2), 77)
    else:
        feed |= {"cos": cos[positions], "sin": sin[positions]}
    attributes = {"interleaved": interleaved, "rotary_embedding_dim": rotary_dim * partial}
    if partial or not (contrib or heads_first):
        attributes["num_heads"] = heads
    model = one_node(feed, retarget.CONTRIB * contrib, **attributes)
    (stock,), (tuned,) = (session(model, tuned).run(None, feed) for tuned in (False, True))
    np.testing.assert_allclose(tuned, stock, rtol=0, atol=2 * np.finfo(dtype).eps, strict=True)


def test_bfloat16_which_the_stock_operator_lacks():
    feed = small_feed()
    g = onnx_llama.Graph()
    narrow = [g.add("Cast", name, to=TensorProto.BFLOAT16) for name in ("x", "cos", "sin")]
    out = g.add("RotaryEmbedding", *narrow, "positions", num_heads=2)
    wide = one_node(feed, num_heads=2)
    model = g.model(wide.graph.input, [g.add("Cast", out, to=TensorProto.FLOAT)])
    got, expected = session(model, True).run(None, feed), session(wide, False).run(None, feed)
    np.testing.assert_allclose(got, expected, atol=0.03)


@pytest.mark.parametrize(
    ("changes", "attributes", "message"),
    [
        ({"positions": np.full((2, 3), 2048)}, {}, "position is out of range"),
        ({"positions": np.full((2, 3), -1)}, {}, "position is out of range"),
        ({"positions": np.zeros((2, 2), np.int64)}, {}, "position_ids must be"),
        ({"positions": np.zeros(1, np.int64)}, {}, "position_ids must be"),
        ({"sin": np.zeros((9, 4), np.float32)}, {}, "one shape"),
        ({"x": np.zeros((6, 16), np.float32)}, {}, "3 or 4 axes"),
        ({}, {"num_heads": 0}, "num_heads must divide"),
        ({}, {"num_heads": 3}, "num_heads must divide"),
        ({}, {"num_heads": 1}, "half as wide"),
        ({}, {"num_heads": 4, "rotary_embedding_dim": 8}, "within a head"),
    ],
)
def test_bad_inputs_get_an_error(changes, attributes, message):
    feed = small_feed(**changes)
    model = one_node(feed, **{"num_heads": 2} | attributes)
    with pytest.raises(Exception, match=message):
        session(model, tuned=True).run(None, feed)


def test_no_tokens_give_an_empty_result():
    feed = small_feed(x=np.zeros((2, 0, 16), np.float32), positions=np.zeros((2, 0), np.int64))
    assert session(one_node(feed, num_heads=2), True).run(None, feed)[0].shape == (2, 0, 16)


@pytest.mark.parametrize("shape", [None, ["batch", "tokens", 16], [2, None, 16], [2, 3, 16]])
@pytest.mark.parametrize("shared", [False, True])
def test_an_input_is_overwritten_only_if_nothing_else_reads_it(shape, shared):
    feed = small_feed()
    positions = feed.pop("positions")
    g = onnx_llama.Graph()
    angles = [g.constant(feed.pop(name)[positions]) for name in ("cos", "sin")]
    x = g.add("Sin", "x")
    out = g.add("RotaryEmbedding", x, *angles, "", num_heads=2)
    out = g.add("Add", out, x if shared else "x")
    model = g.model([helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)], [out])
    stock, tuned = session(model, False), session(model, True)
    np.testing.assert_allclose(tuned.run(None, feed), stock.run(None, feed), atol=1e-6)
    assert tuned.get_outputs()[0].shape == (shape if shape and None not in shape else [])


def test_nodes_in_branches_and_functions_are_retargeted():
    feed = small_feed()
    plain = one_node(feed, num_heads=2)
    (node,) = plain.graph.node
    opsets = plain.opset_import
    function = helper.make_function("own", "Rotate", node.input, node.output, [node], opsets)
    call = helper.make_node("Rotate", node.input, node.output, domain="own")
    result = [helper.make_tensor_value_info(node.output[0], TensorProto.FLOAT, None)]
    first, second = (helper.make_graph([each], "branch", [], result) for each in (node, call))
    g = onnx_llama.Graph()
    g.add("Identity", "x")
    choices = [g.constant(np.array(choice)) for choice in (True, False)]
    outputs = [g.add("If", choice, then_branch=first, else_branch=second) for choice in choices]
    g.nodes.pop(0)
    model = g.model(plain.graph.input, outputs)
    model.functions.append(function)
    model.opset_import.append(helper.make_opsetid("own", 1))
    got = session(model, tuned=True).run(None, feed)
    np.testing.assert_allclose(got, 2 * session(plain, False).run(None, feed), atol=1e-6)
    assert retarget.retarget(model) == 3


def run_script(*paths):
    command = [sys.executable, retarget.__file__, *paths]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_script_keeps_external_weights_and_refuses_to_lose_anything(tmp_path):
    feed = small_feed()
    model = one_node(feed, num_heads=2)
    expected = session(model, tuned=False).run(None, feed)
    model.graph.initializer.append(onnx.numpy_helper.from_array(feed.pop("cos"), "cos"))
    del model.graph.input[1]
    source, target, junk = (tmp_path / name for name in ("in.onnx", "out.onnx", "junk.onnx"))
    onnx.save(model, source, save_as_external_data=True)
    junk.write_text("version https://git-lfs.github.com/spec/v1\n")

    assert "1 RotaryEmbedding" in run_script(source, target).stdout
    options = onnxruntime.SessionOptions()
    options.register_custom_ops_library(str(subject.BUILD / "libropetune_onnxruntime.so"))
    got = onnxruntime.InferenceSession(target, options).run(None, feed)
    np.testing.assert_allclose(got, expected, atol=1e-6)
    for paths, message in [
        ((source, source), "exists already"),
        ((source, tmp_path / "elsewhere/out.onnx"), "same folder"),
        ((target, tmp_path / "again.onnx"), "no RotaryEmbedding node"),
        ((junk, tmp_path / "again.onnx"), "not an ONNX model"),
        ((tmp_path / "missing.onnx", tmp_path / "again.onnx"), "No such file"),
    ]:
        done = run_script(*paths)
        assert (done.returncode, done.stderr.count("\n")) == (1, 1)
        assert message in done.stderr


def test_the_model_agrees(assert_model_agrees):
    model, ids = onnx_llama.build(subject.folder()), subject.tokens(264)

    def logits(tuned):
        llama, past, rows = session(model, tuned), None, []
        for batch in [ids[:256], *([each] for each in ids[256:])]:
            row, past = onnx_llama.step(llama, batch, past)
            rows.append(row)
        return np.concatenate(rows)

    stock, tuned = logits(False), logits(True)
    assert_model_agrees(stock, tuned, 1e-3)
