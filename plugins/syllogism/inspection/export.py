"""Writing a base's graph to a file."""

import io
from pathlib import Path

import networkx as nx

import nsr
from nsr.plugins.syllogism.inspection.graph import to_graph
from nsr.plugins.syllogism.logic.base import Base
from nsr.plugins.syllogism.logic.propositions import Proposition

_PICTURES = (".png", ".svg", ".pdf")
_DOT_STYLES = {
    "premise": "color=gray45",
    "proof": "color=crimson, penwidth=3",
    "hypothesis": "color=crimson, penwidth=2, style=dashed",
}


def export(path: Path, base: Base, hypothesis: Proposition | None) -> None:
    suffix, content = path.suffix.lower(), io.BytesIO()
    if suffix not in (".graphml", ".dot", ".gv", *_PICTURES):
        raise nsr.NsrError(f"cannot export to {path}: use .graphml, .dot, .png, .svg or .pdf")
    graph = to_graph(base, hypothesis)
    if suffix == ".graphml":
        nx.write_graphml(graph, content)
    elif suffix in _PICTURES:
        # Imported here, because matplotlib takes longer to load than most runs take.
        from nsr.plugins.syllogism.inspection.picture import draw

        draw(graph, content, suffix[1:])
    else:
        content.write(_dot(graph).encode())
    try:
        with path.open("xb") as file:  # nsr.inspect gives a new path, and knows what may go.
            file.write(content.getvalue())
    except OSError as error:
        raise nsr.NsrError(f"cannot write {path}: {error.strerror}") from error


def _dot(graph: nx.MultiDiGraph) -> str:
    """networkx's own writer needs pydot, and misreads a term with a colon as a port."""
    lines = ["digraph {", "  rankdir=LR", f"  label={_quoted(graph.graph['caption'])}"]
    for subject, predicate, edge in graph.edges(data=True):
        quantifier = edge["quantifier"]
        style = f"label={quantifier}, {_DOT_STYLES[edge['role']]}"
        if quantifier != "A" or edge["role"] == "hypothesis":
            style += ", constraint=false"
        if quantifier in "EI":
            style += ", dir=none"
        lines.append(f"  {_quoted(subject)} -> {_quoted(predicate)} [{style}]")
    return "\n".join([*lines, "}", ""])


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
