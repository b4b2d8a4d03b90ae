import json
from xml.etree import ElementTree

import networkx as nx
import pytest
from hypothesis import given

import nsr
from nsr.plugins.syllogism.inspection import findings, picture
from support import ROOT
from syllogism_oracle import bases, consistent, entails, without_each

TAXONOMY = ROOT / "examples" / "taxonomy.txt"
MESSY = """All dogs are mammals
All mammals are animals
All dogs are animals
All animals are beasts
Every beast is an animal
Some mamals are pets
Some dogs are not beasts
"""


def test_it_lists_each_kind_of_fault_and_exits_with_1_on_a_clash(cli, write):
    result = cli("inspect", "--task", "syllogism", "--kb", write("kb.txt", MESSY), "--json")
    found = json.loads(result.stdout)
    assert result.exit_code == 1
    assert found["clashes"] == [[3, 4, 7]]
    assert found["redundant"] == [{"premise": 3, "follows_from": [1, 2]}]
    assert found["cycles"] == [["animals", "beasts"]]
    assert found["near_duplicates"] == [["mammals", "mamals"]]
    assert found["merged"] == {"beast": "beasts", "animal": "animals"}
    text = cli("inspect", "--task", "syllogism", "--kb", write("kb.txt", MESSY)).stdout
    assert "    [7] Some dogs are not beasts  (kb.txt:7)\n" in text


def test_a_sound_base_exits_with_0(cli):
    result = cli("inspect", "--task", "syllogism", "--kb", TAXONOMY, "No cats are tortoises")
    assert result.exit_code == 0
    assert "follows (type 6, length 2)" in result.stdout


@pytest.mark.slow
@given(bases.filter(lambda premises: premises and consistent(premises)))
def test_redundant_premises_are_those_that_follow_from_the_rest(tmp_path_factory, premises):
    path = tmp_path_factory.getbasetemp() / "redundant.txt"
    path.write_text("\n".join(premises))
    found = nsr.inspect("syllogism", path).details["redundant"]
    pairs = enumerate(zip(without_each(premises), premises, strict=True), 1)
    assert [each["premise"] for each in found] == [n for n, pair in pairs if entails(*pair)]


def test_what_is_left_unchecked_is_counted(monkeypatch):
    monkeypatch.setattr(findings, "_MOST_VISITS", 0)
    assert nsr.inspect("syllogism", TAXONOMY).details["unchecked_for_redundancy"] > 0


def test_graphml_marks_the_proof(tmp_path):
    nsr.inspect("syllogism", TAXONOMY, "All beagles are mammals", export=tmp_path / "kb.graphml")
    edges = nx.read_graphml(tmp_path / "kb.graphml").edges(data="role")
    assert sorted(edge for edge in edges if edge[2] != "premise") == [
        ("beagles", "dogs", "proof"),
        ("beagles", "mammals", "hypothesis"),
        ("dogs", "mammals", "proof"),
    ]


@pytest.mark.slow
def test_terms_stay_text_in_dot_and_in_pictures(write, tmp_path):
    kb = write("kb.csv", 'child,parent\n"a: ""b"" \\",$\\x$ <i>\n$\\x$ <i>,猫\n猫,猫\n')
    for suffix in ("dot", "svg", "png", "pdf"):
        nsr.inspect("syllogism", kb, export=tmp_path / f"out.{suffix}")
    assert r'"a: \"b\" \\" -> "$\\x$ <i>"' in (tmp_path / "out.dot").read_text(encoding="utf-8")
    assert {"$\\x$ <i>", "猫"} <= set(ElementTree.parse(tmp_path / "out.svg").getroot().itertext())
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


def test_a_large_base_is_drawn_as_its_proof_alone(write, tmp_path):
    kb, out = write("kb.txt", "\n".join(f"Ax{i}x{i + 1}" for i in range(400))), tmp_path / "o.svg"
    with pytest.raises(nsr.NsrError, match="300 terms at most"):
        nsr.inspect("syllogism", kb, export=out)
    nsr.inspect("syllogism", kb, "Ax1x4", export=out)
    assert "[4 of 401 terms]" in out.read_text(encoding="utf-8")


@pytest.mark.parametrize("seed", range(20))
def test_no_two_terms_share_a_place(seed):
    graph = nx.relabel_nodes(nx.gnm_random_graph(12, 14, seed, directed=True), str)
    assert len(set(picture.place(graph).values())) == 12


@pytest.mark.parametrize(
    ("name", "message"), [("o.jpg", "use .graphml"), ("no/o.dot", "cannot write")]
)
def test_bad_targets(tmp_path, name, message):
    with pytest.raises(nsr.NsrError, match=message):
        nsr.inspect("syllogism", TAXONOMY, export=tmp_path / name)
