"""Renders the HTML report: one page that holds its figures, its scripts and Plotly."""

from importlib.util import find_spec
from pathlib import Path

from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from gen.candidate import Record
from gen.lists import TEMPLATES
from gen.render import environment

DEBIAN_PLOTLY = Path("/usr/share/python3-plotly/plotly.js")


def plotly_script() -> Path:
    """Only the script that Plotly's Python package ships is used, so it is never imported."""
    package = find_spec("plotly")
    folders = (package and package.submodule_search_locations) or []
    for path in [*(Path(each, "package_data", "plotly.min.js") for each in folders), DEBIAN_PLOTLY]:
        if path.exists():
            return path
    raise ValueError("the report needs Plotly; run make, or install plotly (python3-plotly)")


def _inline(path: Path) -> Markup:
    return Markup(path.read_text("utf-8").replace("</script", r"<\/script"))


def report(request: Record) -> str:
    folder = TEMPLATES / "report"
    page = environment().overlay(autoescape=True).get_template("report/page.html.j2")
    return page.render(
        request,
        data=htmlsafe_json_dumps(request, separators=(",", ":")),
        style=_inline(folder / "page.css"),
        scripts=[
            _inline(each) for each in (plotly_script(), folder / "charts.js", folder / "page.js")
        ],
    )
