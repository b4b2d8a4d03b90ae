"""Helpers for tests."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "tests" / "fixtures"
NSR = [str(Path(sys.executable).with_name("nsr"))]

TINY = {
    "transformer.layers": 1,
    "transformer.heads": 2,
    "transformer.width": 16,
    "transformer.context": 40,
    "transformer.height": 2,
    "transformer.batch": 16,
}


def shared(name):
    """Give the path of a public data file, or skip the test."""
    path = Path(os.environ.get("NSR_SHARED", ROOT.parent / "shared")) / name
    if not path.exists():
        pytest.skip(f"{name} is not in ../shared or $NSR_SHARED")
    return path


def shared_cases(task):
    rows = json_lines(shared("cases.jsonl").read_text(encoding="utf-8"))
    return [row for row in rows if row["task"] == task]


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def flags(options):
    return [part for name, value in options.items() for part in ("-o", f"{name}={value}")]


def run_nsr(*arguments, **options):
    """Run the installed command in a process of its own."""
    command = [*NSR, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, **options)


def word(value):
    return "true" if value else "false"
