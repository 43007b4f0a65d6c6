"""Points a model's RotaryEmbedding nodes at ropetune's custom operator."""

import argparse
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError
from onnx import external_data_helper, helper

DOMAIN = "ropetune"
CONTRIB = "com.microsoft"


def walk(nodes: Iterable[onnx.NodeProto]) -> Iterator[onnx.NodeProto]:
    """The nodes, and those in the bodies of any If, Loop and Scan among them."""
    for node in nodes:
        yield node
        for attribute in node.attribute:
            for graph in (attribute.g, *attribute.graphs):
                yield from walk(graph.node)


def retarget_node(node: onnx.NodeProto) -> bool:
    if node.op_type != "RotaryEmbedding" or node.domain not in ("", "ai.onnx", CONTRIB):
        return False
    if any(a.name == "is_packed_batching" and (a.i or a.ref_attr_name) for a in node.attribute):
        return False
    if node.domain == CONTRIB:
        node.input.append(node.input.pop(1))  # the positions go last
        node.attribute.append(helper.make_attribute("contrib", 1))
    if node.input and not node.input[-1]:
        node.input.pop()  # ONNX Runtime's shape inference for custom operators needs every input
    node.domain = DOMAIN
    return True


def retarget(model: onnx.ModelProto) -> int:
    """Changes the model in place, and returns the number of nodes changed."""
    total = 0
    bodies = [(function.node, function.opset_import) for function in model.functions]
    for nodes, imports in [*bodies, (model.graph.node, model.opset_import)]:
        total += sum(map(retarget_node, walk(nodes)))
        if total and all(entry.domain != DOMAIN for entry in imports):
            imports.append(helper.make_opsetid(DOMAIN, 1))
    return total


def retarget_file(source: Path, target: Path) -> int:
    """Weights in files of their own stay there, shared by both models."""
    model = onnx.load(source, load_external_data=False)
    tensors = external_data_helper._get_all_tensors(model)
    if target.exists():
        raise ValueError(f"{target} exists already; remove it or name another file")
    if source.parent.resolve() != target.parent.resolve() and any(
        map(external_data_helper.uses_external_data, tensors)
    ):
        raise ValueError(f"{source} keeps its weights beside it, so write to the same folder")
    count = retarget(model)
    if not count:
        raise ValueError(
            f"{source} has no RotaryEmbedding node to change; a rotation inside "
            "GroupQueryAttention, or spelled out in Mul and Add, is out of reach"
        )
    target.write_bytes(model.SerializeToString())
    return count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="an ONNX model")
    parser.add_argument("target", type=Path, help="the new model to write")
    given = parser.parse_args()
    try:
        count = retarget_file(given.source, given.target)
    except DecodeError:
        sys.exit(f"error: {given.source} is not an ONNX model")
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
    print(f"{given.target}: {count} RotaryEmbedding nodes now use ropetune's operator")


if __name__ == "__main__":
    main()
