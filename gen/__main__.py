"""python -m gen COMMAND REQUEST OUTPUT: reads one JSON request and writes OUTPUT.

targets, candidates   a manifest, and beside it the C files that it names
version               a manifest with only the digest of the templates
header                the tuned header, from {"result", "prefix"}
probe                 C that exports the functions of a header with {"prefix"}
available             which of stored results' candidates are still in the search space
report                the HTML report
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gen import available, batches, header, render, report

COMMANDS: dict[str, Callable[[Any, Path], str]] = {
    "targets": lambda request, folder: json.dumps(batches.write_targets(request, folder)),
    "candidates": lambda request, folder: json.dumps(batches.write_candidates(request, folder)),
    "version": lambda *_: json.dumps({"templates": render.templates_digest()}),
    "header": lambda request, _: header.header(request["result"], request["prefix"]),
    "probe": lambda request, _: header.probe(request["prefix"]),
    "available": lambda request, _: json.dumps(available.available(request)),
    "report": lambda request, _: report.report(request),
}


def main(command: str, request: str, output: str) -> None:
    try:
        asked = json.loads(Path(request).read_text("utf-8", "replace"))
        text = COMMANDS[command](asked, Path(output).parent)
        Path(output).write_text(text, "utf-8")
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main(*sys.argv[1:])
