import doctest
import importlib
import re
import subprocess
import sys
import tomllib

import pytest

import nsr
from support import ROOT

SOURCES = sorted(path for top in ("core", "cli", "plugins") for path in (ROOT / top).rglob("*.py"))


def module_name(path):
    return ".".join(["nsr", *path.relative_to(ROOT).with_suffix("").parts]).removesuffix(
        ".__init__"
    )


@pytest.mark.parametrize("arguments", [["--help"], ["list"], ["solve", "--help"]])
def test_help_and_list_import_no_heavy_library(arguments):
    script = (
        "import sys; from nsr.cli.main import main\n"
        f"main({arguments}, standalone_mode=False)\n"
        "print({'torch', 'sympy', 'networkx', 'anthropic', 'numpy'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.splitlines()[-1] == "set()"


def test_general_code_names_no_task():
    names = "|".join(row["name"] for row in nsr.Registry().list("task"))
    for folder in ("core", "cli", "plugins/strategies", "plugins/neural", "plugins/llm"):
        for path in (ROOT / folder).rglob("*.py"):
            assert not re.search(rf"\b({names})\b", path.read_text(encoding="utf-8"), re.I), path


def test_the_package_list_is_complete():
    config = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    packages = {module_name(path) for path in SOURCES if path.name == "__init__.py"}
    assert set(config["tool"]["setuptools"]["packages"]) == {"nsr", *packages}


@pytest.mark.parametrize(
    "name", ["nsr", *(module_name(path) for path in SOURCES if b">>>" in path.read_bytes())]
)
def test_docstring_examples(name):
    assert doctest.testmod(importlib.import_module(name)).failed == 0
