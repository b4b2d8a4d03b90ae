"""Filling the templates. Text from users and models stays text."""

import base64
import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from nsr.core.analysis.page.browser import browser_data
from nsr.core.analysis.tables import tables
from nsr.core.analysis.totals import Totals
from nsr.core.values.text import printable

_FOLDER = Path(__file__).parent
_MOST_EXAMPLES = 500


def page(report: Totals, images: Mapping[str, bytes]) -> str:
    script, data = (_FOLDER / "browser.js").read_text(encoding="utf-8"), browser_data(report)
    failures, is_cut = _failures(report, data)
    return _render(
        "page.html.jinja",
        report,
        images,
        failures=failures,
        cut=is_cut,
        held=len(data["records"]),
        # With no < in it, nothing can end its element.
        data=Markup(json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")),
        script=Markup(script),
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
    )


def notebook_view(report: Totals, accuracy_image: bytes) -> str:
    return _render("notebook.html.jinja", report, {"accuracy": accuracy_image})


def _render(template: str, report: Totals, images: Mapping[str, bytes], **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(
        report=report,
        tables=tables(report, plain=True),
        images={name: _base64(content) for name, content in images.items()},
        **values,
    )


def _failures(report: Totals, data: dict[str, Any]) -> tuple[list[dict[str, Any]], bool]:
    """Give the examples for a reader without scripts, and whether some groups have none."""
    failures, room = [], _MOST_EXAMPLES
    held = {(each["row"], each["id"]): each for each in data["records"]}
    for number, (row, names) in enumerate(zip(report.rows, data["rows"], strict=True)):
        where = ", ".join(filter(None, (names["pipeline"], names["point"])))
        for status, examples in report.examples[number].items() if room > 0 else ():
            # The browser's record, if the page holds it, has its answers in the task's words.
            shown = [
                {name: held.get((number, each["id"]), each)[name] for name in each}
                for each in examples
            ]
            failures.append(
                {"where": where, "status": status, "count": row[status], "examples": shown}
            )
            room -= len(shown)
    return failures, room <= 0


def _base64(content: bytes) -> Markup:
    return Markup(base64.b64encode(content).decode())


def _visible(value: Any) -> Any:
    """Show control characters as escapes. What is already marked up is left alone."""
    return (
        value if hasattr(value, "__html__") else "\n".join(map(printable, str(value).split("\n")))
    )
