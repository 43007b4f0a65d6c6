"""The Jinja environment, and the plain C that templates splice in."""

import hashlib
import os
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from gen import ctext
from gen.candidate import Kernel
from gen.lists import TEMPLATES
from gen.operations import Operation
from gen.targets import Target

_LOCAL_INCLUDE = re.compile(r'^#include "(.+)"\n', re.MULTILINE)
_STANDARD_INCLUDE = re.compile(r"^#include <(math|stddef|stdint|string)\.h>\n", re.MULTILINE)
# What lets a file compile on its own.
_SCAFFOLDING = re.compile(r"^#pragma once\n|^#ifndef SIMD_LANES\n.*\n#endif\n", re.MULTILINE)


def _rename(text: str, target: Target) -> str:
    """Gives the neutral simd_ names the target's own, so that targets can share a file."""
    text = re.sub(r"\bsimd_", f"rope_{target.name}_", text)
    return re.sub(r"\bSIMD_", f"ROPE_{target.name.upper()}_", text)


class Sources:
    """Splices plain C files into one output, each after what it includes, and each once."""

    def __init__(self, follow_includes: bool = True) -> None:
        self._seen: set[Path] = set()
        self._follow_includes = follow_includes

    def take(self, *names: str) -> str:
        return "\n\n".join(filter(None, (self._take(TEMPLATES / name) for name in names)))

    def _take(self, path: Path) -> str:
        path = Path(os.path.normpath(path))
        if path in self._seen:
            return ""
        self._seen.add(path)
        text = _STANDARD_INCLUDE.sub("", _SCAFFOLDING.sub("", path.read_text("utf-8")))
        included = _LOCAL_INCLUDE.findall(text) if self._follow_includes else []
        parts = [self._take(path.parent / name) for name in included]
        own = re.sub(r"\n{3,}", "\n\n", _LOCAL_INCLUDE.sub("", text)).strip()
        return "\n\n".join(filter(None, [*parts, own]))

    def for_target(self, target: Target, operations: Iterable[Operation]) -> str:
        """The target's wrappers and what the operations build on them. Files with "simd" in their
        path are taken again for each target."""
        self._seen = {path for path in self._seen if "simd" not in str(path.relative_to(TEMPLATES))}
        defines = "".join(f"#define {name}\n" for name in target.defines)
        names = [f"simd/{target.wrapper or target.name}.h", "simd/shared/target.h"]
        names += [f"{operation.name}/simd.h" for operation in operations]
        return _rename(defines + self.take(*names), target)


def kernel_source(kernel: Kernel) -> str:
    text = render(kernel.template, name=kernel.name, **kernel.values)
    return _rename(ctext.indent(text), kernel.target)


@cache
def environment() -> jinja2.Environment:
    made = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    made.globals.update(module=lambda name: made.get_template(name).module, banner=ctext.banner)
    made.filters.update(
        source=kernel_source,
        comment=ctext.comment,
        string_literal=ctext.string_literal,
        initialiser=ctext.initialiser,
    )
    return made


def render(name: str, /, **values: Any) -> str:
    return environment().get_template(name).render(values)


def templates_digest() -> str:
    """Changes whenever the kernels that the generator emits may have."""
    digest = hashlib.sha256()
    patterns = ("templates/**/*.h", "templates/**/*.c.j2", "gen/ops/**/*.py")
    for path in sorted(path for each in patterns for path in TEMPLATES.parent.glob(each)):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
