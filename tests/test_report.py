"""The HTML report, as a browser draws it."""

import html
import re
import subprocess
from urllib.parse import urlencode

from made_up import HASWELL, N1, ROME, pick, problem, result, save
from running import load_result, ropetune
from tools import require

MARKUP = '</script><img src=x onerror="document.title=1"><b>&amp;<a href="//x">\'<!--'


def drawn(folder, results, **chosen):
    """The page's elements once its scripts have run."""
    page = folder / "report.html"
    ropetune("compare", *results, "--html", page)
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={folder}/profile"]
    flags += ["--enable-logging=stderr", "--window-size=1400,900", "--dump-dom"]
    address = f"{page.as_uri()}#{urlencode(chosen)}"
    done = subprocess.run(
        [require("chromium"), *flags, address], capture_output=True, text=True, check=True
    )
    assert not re.findall(r"CONSOLE.*", done.stderr)  # errors, and fetches that the page forbids
    return re.sub(r"<script.*?</script>", "", done.stdout, flags=re.DOTALL)


def words(page, start, end="</section>"):
    """The pieces of text from the element with that id on."""
    part = page[page.index(f'id="{start}"') :].split(end)[0]
    return [html.unescape(each) for each in re.findall(r">([^<>]+)</", part)]


def test_a_real_result_is_drawn(tuned, tmp_path):
    page = drawn(tmp_path, [tuned], size=16)
    timed = load_result(tuned)["problems"][0]["cases"][1]
    assert int(re.search(r'data-drawn="(\d+)"', page)[1]) >= 5
    assert timed["winner"] in words(page, "ranking")
    assert {"tuned", "floor", "working set"} <= set(words(page, "working-set"))
    assert {"fly", "table", "unroll", "target"} <= set(words(page, "axes"))
    assert {"measured", "position"} <= set(words(page, "accuracy"))
    assert 'id="side-by-side"' not in page


def test_ten_results_are_drawn_and_their_names_stay_text(tmp_path):
    first, second, broken = (pick("avx2", i) for i in range(3))
    odd = result(ROME | {"cpu": MARKUP}, {first: 1.25, second: 1, broken: "crash"})
    odd["model"]["name"] = odd["compilers"][0]["version"] = MARKUP
    odd["problems"][0]["candidates"][0]["name"] = MARKUP
    odd["problems"][0]["candidates"][0]["axes"][MARKUP] = MARKUP
    odd["problems"].append(problem(["avx2"], {}, 100, (1, 16), layout="interleaved"))
    others = [result(HASWELL, {first: 1}, ns=100 + i) for i in range(8)]
    page = drawn(
        tmp_path, save(tmp_path, result(N1, {pick("neon", 0): 1}), odd, *others), machine=1
    )

    label = f"2 {MARKUP}, gcc"
    assert not re.search(r"<(img|b|a)[ >]", re.sub(r'="[^"]*"', "", page))
    assert label in words(page, "machines", "</table>")
    assert label in words(page, "side-by-side")
    assert MARKUP in words(page, "ranking")
    losses = words(page, "losses")
    assert losses[losses.index(label) :][1:4] == ["no ISA", "=", "+25%"]
    assert words(page, "rejected")[-3:] == [broken, "crash", "as planted"]
    assert {MARKUP, "half", "interleaved"} <= set(words(page, "axes"))
    assert {"instructions a cycle", "cycles an element"} <= set(words(page, "counters"))
    assert "L1D" in words(page, "working-set")
    assert "left out: rotate f32 interleaved" in page
