"""A compiler that plants faults. PLANTS maps a pattern for a kernel's name to C that runs before
the kernel's own code, or to a [before, after] pair. The finished header is left alone."""

import json
import os
import re
import sys
from pathlib import Path


def plant(text, pattern, code):
    before, after = code if isinstance(code, list) else (code, "")
    kernel = rf"^(ROPE_KERNEL \w+ void {pattern}\(const rope_job \*job\) {{)$(.*?)^}}"
    planted = lambda m: f"{m[1]}\n{before}\n{m[2]}{after}\n}}"  # noqa: E731
    return re.sub(kernel, planted, text, flags=re.MULTILINE | re.DOTALL)


words = sys.argv[1:]
for index, word in enumerate(words):
    if word.endswith(".c") and "rope_export_" in (text := Path(word).read_text()):
        for pattern, code in json.loads(os.environ["PLANTS"]).items():
            text = plant(text, pattern, code)
        words[index] = f"{word}.{os.getpid()}.c"
        Path(words[index]).write_text(text)
os.execvp("cc", ["cc", *words])
