"""Filling in the templates of a new plugin."""

import os
import re
from pathlib import Path

from nsr.core.formats.outputs import making, writing
from nsr.core.registry.components import PLURALS
from nsr.core.registry.registry import Registry
from nsr.core.specs.hooks import API_VERSION
from nsr.core.values.errors import NsrError
from nsr.core.values.text import suggest

KINDS = (*PLURALS, "network", "sequence")


def new_plugin(
    name: str,
    *,
    kind: str = "solver",
    parent: str | os.PathLike[str] = ".",
    registry: Registry | None = None,
) -> Path:
    """Write an installable package with one component that works as it stands.

    Args:
        name: The name of the component, and of the package's folder.
        kind: ``solver``, ``network``, ``task`` (of trees), ``sequence`` (a task of strings),
            ``parser`` or ``strategy``.
        parent: The folder to write it in.
        registry: Whose names are taken. By default, the built-in and installed plugins'.
            The name of a built-in task is free, and yours then comes first.

    Returns:
        The package's folder.

    Raises:
        NsrError: The name is taken or cannot name a package, or the folder exists.

    Examples:
        >>> sorted(path.name for path in nsr.new_plugin("my-task", kind="task").iterdir())
        ['README.md', 'nsr_my_task.py', 'pyproject.toml', 'tests']
    """
    import jinja2  # Here, because it is slow to load.

    registry, folder = registry or Registry(), Path(parent, name)
    if kind not in KINDS:
        raise NsrError(f"unknown kind '{kind}'; {suggest(kind, KINDS)}")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name):
        raise NsrError(f"'{name}' cannot name a package; use letters, digits and hyphens")
    # The folder nsr would hide the package, and the distribution nsr-workbench replace it.
    if name.lower() in ("nsr", "workbench") or registry.is_taken(name):
        raise NsrError(f"the name '{name}' is taken; `nsr list` shows those in use")
    if os.path.lexists(folder):
        raise NsrError(f"{folder} already exists")
    words = re.split("[-_]", name)
    module = "_".join(["nsr", *words]).lower()
    suffix = "Task" if kind == "sequence" else kind.capitalize()
    cls = "".join(map(str.capitalize, words)).removesuffix(suffix) + suffix
    fields = {"name": name, "kind": kind, "module": module, "cls": cls, "api": API_VERSION}
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )
    templates = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        f"{module}.py": f"{kind}.py",
        f"tests/test_{module}.py": "test.py",
    }
    with writing(folder), making(folder / "tests"):
        for path, template in templates.items():
            text = environment.get_template(f"{template}.jinja").render(fields)
            (folder / path).write_text(text, encoding="utf-8")
    return folder
