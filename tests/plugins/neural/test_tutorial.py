"""docs/tutorials/own-network.md, followed as written but with fewer steps and problems."""

import json
import re
import shlex
from pathlib import Path

import pytest

from support import ROOT

PAGE = (ROOT / "docs/tutorials/own-network.md").read_text(encoding="utf-8")


def blocks(language):
    found = re.findall(rf"```{language}\n(.*?)```", PAGE, re.S)
    return [each.replace("\\\n", "").replace("5000", "200") for each in found]


@pytest.mark.slow
def test_the_tutorial_leads_to_the_curve(cli, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    experiment = re.sub(r"\b(steps|n): \d+", r"\1: 3", blocks("yaml")[0])
    write("compare.yaml", experiment.replace("[2, 4, 6, 8, 10]", "[2, 6]"))
    commands = "".join(blocks("sh")).replace("--steps 300", "--steps 30")
    brief = "run chomsky -o steps=2 -o solver.examples=40 --sweep task.length=41,45"
    for line in commands.replace("run chomsky", brief).splitlines():
        result = cli(*shlex.split(line)[1:])
        assert result.exit_code == 0 or (line.startswith("nsr solve") and result.exit_code == 1)
        assert "error" not in result.stderr

    assert blocks("python")[0].strip() in Path("mine/nsr_mine.py").read_text()
    assert [name for name in re.findall(r"`(runs/.*?)`", PAGE) if not Path(name).exists()] == []
    cells = json.loads(Path("runs/compare/manifest.json").read_text())["cells"]
    assert len(cells) == 3 * 3 * 2
    assert {tuple(cell["trained_range"]["depth"]) for cell in cells} == {(1, 4)}
