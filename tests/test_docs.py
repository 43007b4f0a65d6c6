"""The manual's C samples build against a real header, and its links lead somewhere."""

import re
import subprocess

import pytest
from running import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def samples(page):
    return re.findall(r"^```c\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def test_the_samples_of_the_api_build(tuned):
    found = samples(ROOT / "docs" / "api.md")
    source = '#include "rope_tuned.h"\n#include <stdlib.h>\n' + "".join(found)
    flags = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only"]
    subprocess.run(["cc", *flags, "-I", tuned, "-x", "c", "-"], input=source, text=True, check=True)
    assert len(found) >= 5


def test_the_example_at_the_top_of_the_header_builds(tuned):
    example = re.findall(
        r"^ \*     (.*)", (tuned / "rope_tuned.h").read_text().split("*/")[0], re.M
    )
    source = '#include "rope_tuned.h"\n#include <stdlib.h>\n'
    source += "void f(float *q, float *k, const int32_t *positions, int n) {\n"
    source += "\n".join(example) + "}\n"
    command = ["cc", "-Wall", "-Werror", "-fsyntax-only", "-I", tuned, "-x", "c", "-"]
    subprocess.run(command, input=source, text=True, check=True)
    assert "rope_apply" in source


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for path, _, anchor in (
        x.partition("#") for x in re.findall(r"\]\((?!http)(.+?)\)", page.read_text())
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
