"""The lists that C and Python share. They stand once, in the templates, and are read from there."""

import re
from pathlib import Path

TEMPLATES = Path(__file__).resolve().parent.parent / "templates"


def enum_words(file: str, enum: str, prefix: str = "ROPE_") -> tuple[str, ...]:
    """An enum's values as JSON spells them: ROPE_F32 is "f32"."""
    text = re.sub(r"/\*.*?\*/", "", (TEMPLATES / file).read_text("utf-8"), flags=re.DOTALL)
    body = text.partition(f"typedef enum {enum} {{")[2].partition("}")[0]
    return tuple(word.lower() for word in re.findall(rf"\b{prefix}(\w+)", body))


OPERATION_NAMES = re.findall(r" OPERATION\((\w+)\)", (TEMPLATES / "operations.h").read_text())
FLOAT_BYTES = {
    word: int(match[1]) // 8
    for word in enum_words("common/types.h", "rope_dtype")
    if (match := re.fullmatch(r"b?f(\d+)", word))
}
