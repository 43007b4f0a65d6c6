"""Writing C: layout, and users' text that must stay text."""

import re
from collections.abc import Mapping, Sequence

_OWN = "\0"  # brackets text that with_prefix must leave alone


def indent(text: str) -> str:
    """Indents by braces and drops empty lines, so that macros need not know their depth."""
    lines, depth = [], 0
    for line in filter(None, map(str.strip, text.splitlines())):
        depth -= line.startswith("}")
        lines.append("    " * depth + line)
        depth += line.endswith("{")
    return "\n".join(lines)


def banner(title: str) -> str:
    return f"/* ---- {title} ".ljust(97, "-") + " */"


def comment(text: object) -> str:
    """Keeps only characters that can neither end a comment nor splice lines."""
    return _OWN + re.sub(r"[^ -~]|[*?\\]", "_", str(text)) + _OWN


def string_literal(text: object) -> str:
    escaped = re.sub(
        rb'[^ -~]|["?\\]',
        lambda match: b"\\%03o" % match[0][0],
        str(text).encode("utf-8", "replace"),
    )
    return f'{_OWN}"{escaped.decode()}"{_OWN}'


def initialiser(values: Sequence[object]) -> str:
    return "{" + ", ".join(map(str, values or [0])) + "}"


def with_prefix(text: str, prefix: str, also: Mapping[str, str] | None = None) -> str:
    """Replaces rope_, ROPE_ and the words in `also`, except in comment() and string_literal()."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", prefix):
        raise ValueError(f"the prefix {prefix!r} is not a C identifier")
    names = {**(also or {}), "rope_": f"{prefix}_", "ROPE_": f"{prefix.upper()}_"}
    usual = re.compile(rf"\b({'|'.join(names)})")
    parts = text.split(_OWN)
    parts[::2] = (usual.sub(lambda old: names[old[0]], own) for own in parts[::2])
    return "".join(parts)
