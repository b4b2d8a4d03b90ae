"""Writing a report's files."""

import base64
import json
import logging
import re
from pathlib import Path

from nsr.core.analysis.figures.drawing import FIGURES, draw
from nsr.core.analysis.page.rendering import page
from nsr.core.analysis.tables import Table, as_csv, as_latex, as_markdown, summary_table, tables
from nsr.core.analysis.totals import Totals
from nsr.core.formats.outputs import OwnFiles
from nsr.core.values.text import json_text

log = logging.getLogger(__name__)

_KINDS = ("png", "pdf")
_TABLES = ("summary", "accuracy", "scores", "statuses", "differences", "overall", "tasks")
_DATA = {"accuracy": "rows"} | {n: n for n in ("differences", "scores", "curves", "overall")}
_NAMES = (
    "report.html",
    "report.json",
    *(f"{name}.csv" for name in _DATA),
    *(f"{name}.{kind}" for name in _TABLES for kind in ("md", "tex")),
    *(f"{name}.{kind}" for name in FIGURES for kind in _KINDS),
)
_WRITING_SECONDS = 2


def check_room(out: Path) -> None:
    """Refuse, before the work that decides which files a report has, if any name is taken."""
    _own_files(out).check(_NAMES)


def save(report: Totals, out: Path) -> None:
    own, figures = _own_files(out), draw(report)
    files = {
        f"{name}.{kind}": figure.content(kind)
        for name, figure in figures.items()
        for kind in _KINDS
    }
    if any(figure.lacks_letters for figure in figures.values()):
        log.warning("the figures' font lacks some letters of the labels; the tables have them")
    texts = _tables(report)
    texts["report.html"] = page(report, {name: files[f"{name}.png"] for name in figures})
    files |= {name: _encoded(text) for name, text in texts.items() if text}
    own.write(files, stale=[name for name in _NAMES if name not in files])


def _tables(report: Totals) -> dict[str, str]:
    data = {key: getattr(report, key) for key in _DATA.values()}
    document = {"version": 1, **data, "warnings": report.warnings}
    texts = {"report.json": json_text(document, indent=1)}
    texts |= {f"{name}.csv": as_csv(data[key]) for name, key in _DATA.items()}
    found = {"summary": summary_table(report), **tables(report, plain=True)}
    for suffix, write in (("md", as_markdown), ("tex", as_latex)):
        texts |= {f"{name}.{suffix}": write(found[name]) for name in _TABLES if name in found}
    return texts


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def _own_files(out: Path) -> OwnFiles:
    return OwnFiles(out, "report", "choose another --out", _fits_its_report)


def _fits_its_report(path: Path) -> bool:
    """Know a file of a report that has no list of hashes, by what its other files repeat of it."""
    source = path.with_name("report.json")
    try:
        content, document = path.read_bytes(), json.loads(source.read_bytes())
        is_report = document["version"] == 1 and {"rows", "scores", "warnings"} <= document.keys()
        if not is_report or abs(path.stat().st_mtime - source.stat().st_mtime) > _WRITING_SECONDS:
            return False
        match path.suffix:
            case ".json":
                return content == _encoded(json.dumps(document, indent=1))
            case ".csv":
                return content == _encoded(as_csv(document[_DATA[path.stem]]))
            case ".html":
                return (
                    b"default-src 'none'; img-src data:;" in content and content[-7:] == b"</html>"
                )
            case ".png":
                return (
                    b'%s"' % base64.b64encode(content) in source.with_suffix(".html").read_bytes()
                )
            case ".pdf":
                is_whole = b"(Matplotlib pdf backend" in content and content.endswith(b"%%EOF\n")
                return is_whole and _fits_its_report(path.with_suffix(".png"))
            case _:
                return _are_one_table(*(path.with_suffix(s).read_bytes() for s in (".md", ".tex")))
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return False


def _are_one_table(markdown: bytes, latex: bytes) -> bool:
    lines, _, note = markdown.decode().rstrip("\n").partition("\n\n")
    headings, rule, *rows = (
        [re.sub(r"\\([\\`*_<>|&$~\]])", r"\1", cell) for cell in line[2:-2].split(" | ")]
        for line in lines.split("\n")
    )
    title = latex.decode().removeprefix("% ").partition(". It needs ")[0]
    table = Table(title, headings, rows, rule.count("---"), note)
    return (markdown, latex) == (_encoded(as_markdown(table)), _encoded(as_latex(table)))
