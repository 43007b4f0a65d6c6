"""The Jinja environment, and the plain C that templates splice in."""

import hashlib
import os
import re
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from gen import ctext
from gen.space import Kernel
from gen.targets import Target
from gen.tiles import Step, tiles

TEMPLATES = Path(__file__).resolve().parent.parent / "templates"
_LOCAL_INCLUDE = re.compile(r'^#include "(.+)"\n', re.MULTILINE)
_STANDARD_INCLUDE = re.compile(r"^#include <(math|stddef|stdint|string)\.h>\n", re.MULTILINE)
# What lets a file compile on its own.
_SCAFFOLDING = re.compile(r"^#pragma once\n|^#ifndef SIMD_LANES\n.*\n#endif\n", re.MULTILINE)


def for_target(text: str, target: Target) -> str:
    """Gives the neutral simd_ names the target's own, so that targets can share a file."""
    text = re.sub(r"\bsimd_", f"rope_{target.name}_", text)
    return re.sub(r"\bSIMD_", f"ROPE_{target.name.upper()}_", text)


class Sources:
    """Splices plain C files into one output, each after what it includes, and each once."""

    def __init__(self) -> None:
        self._seen: set[Path] = set()

    def take(self, *names: str) -> str:
        return "\n\n".join(filter(None, (self._take(TEMPLATES / name) for name in names)))

    def _take(self, path: Path) -> str:
        path = Path(os.path.normpath(path))
        if path in self._seen:
            return ""
        self._seen.add(path)
        text = _STANDARD_INCLUDE.sub("", _SCAFFOLDING.sub("", path.read_text("utf-8")))
        parts = [self._take(path.parent / name) for name in _LOCAL_INCLUDE.findall(text)]
        own = re.sub(r"\n{3,}", "\n\n", _LOCAL_INCLUDE.sub("", text)).strip()
        return "\n\n".join(filter(None, [*parts, own]))

    def wrappers(self, target: Target) -> str:
        self._seen = {path for path in self._seen if TEMPLATES / "simd" not in path.parents}
        defines = "".join(f"#define {name}\n" for name in target.defines)
        text = self.take(f"simd/{target.wrapper or target.name}.h", "simd/shared/target.h")
        return for_target(defines + text, target)


def _form(step: Step) -> Any:
    return environment().get_template(f"form/{step.form}.c.j2").module


def kernel_source(kernel: Kernel) -> str:
    text = render(f"kernel/{kernel.template}.c.j2", kernel=kernel, tiles=tiles(kernel))
    return for_target(ctext.indent(text), kernel.target)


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
    made.globals.update(form=_form, banner=ctext.banner)
    made.filters.update(
        source=kernel_source, comment=ctext.comment, string_literal=ctext.string_literal
    )
    return made


def render(name: str, /, **values: Any) -> str:
    return environment().get_template(name).render(values)


def templates_digest() -> str:
    """Changes whenever the kernels that the generator emits may have."""
    digest = hashlib.sha256()
    patterns = ("templates/**/*.h", "templates/**/*.c.j2", "gen/space.py", "gen/tiles.py")
    for path in sorted(path for each in patterns for path in TEMPLATES.parent.glob(each)):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
