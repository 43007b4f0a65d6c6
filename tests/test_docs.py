"""The manual's C samples build against a real header, and its links lead somewhere."""

import re
import subprocess

import pytest
from running import ROOT, load_result

from gen.header import header

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def samples(page):
    return re.findall(r"^```c\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", ["api.md", "attention.md"])
def test_the_samples_of_the_api_build(page, tuned):
    found = samples(ROOT / "docs" / page)
    source = '#include "rope_tuned.h"\n#include <stdlib.h>\n' + "".join(found)
    flags = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only"]
    subprocess.run(["cc", *flags, "-I", tuned, "-x", "c", "-"], input=source, text=True, check=True)
    assert len(found) >= 5


@pytest.mark.parametrize(
    ("spec", "shared_key"),
    [
        ({"head_dim": 8, "max_position": 2, "scaling": {"type": "dynamic"}}, False),
        ({"head_dim": 8, "rotary_offset": 4}, True),
        ({"alibi_max_bias": 8}, False),
    ],
)
def test_the_example_at_the_top_of_the_header_runs(spec, shared_key, tuned, tmp_path):
    result = load_result(tuned)
    result["model"]["specs"] = [{**spec, "q_heads": 2, "kv_heads": 2}]
    result["problems"][0]["shape"]["shared_key"] = shared_key
    text = header(result, "rope")
    example = "\n".join(re.findall(r"^ \*     (.*)", text.split("*/")[0], re.MULTILINE))
    assert ("slice_only" in example) == shared_key
    text += "#include <stdlib.h>\nint main(void) {\n"
    text += "float q[48] = {0}, k[48] = {0}; int32_t positions[] = {0, 1, 2}; int n = 3;\n"
    text += example.replace("rope_apply", "return rope_apply") + "}\n"
    command = ["cc", "-x", "c", "-", "-o", tmp_path / "example", "-lm"]
    subprocess.run(command, input=text, text=True, check=True)
    assert subprocess.run(tmp_path / "example").returncode == 0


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


def test_the_readme_quotes_the_example_that_the_tests_run():
    example = (ROOT / "integrations" / "c" / "attention.c").read_text().split()
    found = samples(ROOT / "README.md")
    assert found and all(" ".join(each.split()) in " ".join(example) for each in found)
