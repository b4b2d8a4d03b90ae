import doctest
import importlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

import nsr
from support import ROOT

SOURCES = sorted(path for top in ("core", "cli", "plugins") for path in (ROOT / top).rglob("*.py"))


def module_name(path):
    return ".".join(["nsr", *path.relative_to(ROOT).with_suffix("").parts]).removesuffix(
        ".__init__"
    )


@pytest.mark.slow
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
    # Ordinary words count only as strings, and "questions" is also a usual key in JSON.
    words = {"duplicate", "parity", "permutations", "reverse"}
    tasks = {row["name"] for row in nsr.Registry().list("task")} - {"questions"}
    names = "|".join(f'"{each}"' if each in words else rf"\b{each}\b" for each in tasks)
    for folder in (
        "core",
        "cli",
        "plugins/strategies",
        "plugins/neural",
        "plugins/llm",
    ):
        for path in (ROOT / folder).rglob("*.py"):
            code = re.sub(r'Examples:.*?"""', "", path.read_text(encoding="utf-8"), flags=re.S)
            assert not re.search(names, code, re.I), path


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["nsr", *(module_name(path) for path in SOURCES if b">>>" in path.read_bytes())]
)
def test_docstring_examples(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = importlib.import_module(name)
    assert doctest.testmod(module, extraglobs={"nsr": nsr, "Path": Path}).failed == 0
