"""Writes reference/api.md from the docstrings. Run it with `make reference`."""

import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

import griffe

PAGE = Path(__file__).parent / "reference" / "api.md"
MODULES = [
    "nsr",
    "nsr.plugins.boolean",
    "nsr.plugins.syllogism",
    "nsr.plugins.neural",
    *(
        f"nsr.plugins.neural.{name}"
        for name in ("checkpoints", "decoding", "devices", "parallel", "solver", "trainer")
    ),
]
INTRODUCTION = """# API reference

Every public name is here, and all else is internal. [The commands](command-line.md) show how they
fit together. `make reference` writes this page from the docstrings.
"""
_LISTED = re.compile(r"Its public API is (.*?)\.(?:\s|$)", re.S)
_HEADINGS = {"parameters": "Arguments", "attributes": "Attributes", "raises": "Raises"}


def public_objects() -> Iterator[tuple[str, list[griffe.Object]]]:
    package = griffe.load("nsr", search_paths=[PAGE.parents[2] / "src"], docstring_parser="google")
    for path in MODULES:
        module = package.modules_collection[path]
        names = sorted(map(str, module.exports or ()), key=str.lower)
        yield path, [getattr(module[name], "final_target", module[name]) for name in names]


def page() -> str:
    modules = [each for each in public_objects() if each[1]]
    parts = [INTRODUCTION.strip()]
    for path, objects in modules:
        links = (
            f"[{each.name}](#{(path + each.name).replace('.', '').lower()})" for each in objects
        )
        parts.append(f"- `{path}`: {', '.join(links)}")
    for path, objects in modules:
        parts.append(f"## {path}")
        for each in objects:
            parts += [f"### {path}.{each.name}", *_describe(each)]
    return "\n\n".join(parts) + "\n"


def _describe(value: griffe.Object) -> Iterator[str]:
    yield f"```python\n{_signature(value)}\n```"
    yield from _docstring(value)
    if not isinstance(value, griffe.Class):
        return
    listed = _LISTED.search(value.docstring.value) if value.docstring else None
    members = [
        member
        for name, member in value.members.items()
        if not (name.startswith("_") or member.is_alias or not member.docstring)
        and (not listed or f"``{name}``" in listed[1])
    ]
    if fields := [each for each in members if each.is_attribute]:
        yield "\n".join(f"- `{_signature(each)}`: {_line(each.docstring.value)}" for each in fields)
    for method in (each for each in members if each.is_function):
        yield f"#### {value.name}.{method.name}"
        yield from _describe(method)


def _signature(value: griffe.Object) -> str:
    if isinstance(value, griffe.Attribute):
        annotation = f": {value.annotation}" if value.annotation else ""
        is_shown = value.value is not None and "instance-attribute" not in value.labels
        return f"{value.name}{annotation}{f' = {value.value}' if is_shown else ''}"
    if isinstance(value, griffe.Class):
        bases = f"({', '.join(map(str, value.bases))})" if value.bases else ""
        constructor = f"\n{_wrapped(value.signature())}" if "__init__" in value.members else ""
        return f"class {value.name}{bases}{constructor}"
    return _wrapped(value.signature())


def _wrapped(signature: str) -> str:
    lines = textwrap.wrap(
        signature.replace(": ", ":\0").replace(" = ", "\0=\0"), 96, subsequent_indent="    "
    )
    return "\n".join(lines).replace("\0", " ")


def _docstring(value: griffe.Object) -> Iterator[str]:
    for section in value.docstring.parse(warnings=False) if value.docstring else ():
        kind = section.kind.value
        if kind in _HEADINGS:
            rows = (
                f"- `{getattr(each, 'name', None) or each.annotation}`: {_line(each.description)}"
                for each in section.value
            )
            yield "\n".join([f"{_HEADINGS[kind]}:", "", *rows])
        elif kind in ("returns", "yields"):
            text = " ".join(
                f"{each.name}: " * bool(each.name) + each.description for each in section.value
            )
            yield f"{kind.capitalize()}: {_line(text)}"
        elif kind == "examples":
            yield "```python\n" + "\n".join(text for _, text in section.value) + "\n```"
        else:
            yield getattr(section.value, "description", section.value).replace("``", "`")


def _line(text: str) -> str:
    return " ".join(text.replace("``", "`").split())


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
