import re

import pytest

import nsr
from support import ROOT

EXAMPLES = re.findall(
    r"```yaml\n(.*?)```", (ROOT / "docs/guides/experiments.md").read_text("utf-8"), re.S
)


@pytest.mark.slow
def test_the_manuals_experiments_plan(write):
    plans = [nsr.Experiment.load(write("e.yaml", text)).cells() for text in EXAMPLES]
    assert list(map(len, plans)) == [27, 24]


@pytest.mark.slow
def test_a_real_network_refuses_the_depth_that_it_would_ignore(write):
    text = EXAMPLES[0].replace(", transformer.data: generated", "")
    with pytest.raises(nsr.NsrError, match=r"training ignores the option boolean\.depth"):
        nsr.Experiment.load(write("e.yaml", text)).cells()
