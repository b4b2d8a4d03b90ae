import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

import nsr

PAIRS = {"listops.operands": 2}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    path = tmp_path_factory.mktemp("listops") / "pairs.safetensors"
    own = {"height": 1, "layers": 2, "width": 48, "batch": 64, "learning_rate": 0.004}
    options = PAIRS | {f"transformer.{key}": value for key, value in own.items()}
    nsr.train("listops", "transformer", path, steps=2000, options=options)
    return PAIRS | {"transformer.checkpoint": path}


def grade(text, reply):
    return nsr.grade("listops", [nsr.Item(text, reply=reply)])[0]


def test_it_conforms():
    nsr.check_plugin("listops").raise_for_failures()


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("[MED 1 2 5 8 ]", 3),
        ("( ( ( [SM 9 ) 8 ) ] )", 7),
        ("[max 2 [MIN 4, 7] 0]", 4),
        ("[SM 1 " * 20_000 + "3" + "]" * 20_000, 3),
    ],
    ids=lambda each: str(each)[:20],
)
def test_values(text, value):
    assert grade(text, f"Answer: {value}.").status == "correct"
    assert grade(text, f"<answer>{value + 1}</answer>").status == "wrong"


@pytest.mark.parametrize(
    "text", ["[MAX 1 2", "[MAX ]", "[MAX 12 3 ]", "1 2", "[AVG 1 2 ]", "]", "()"]
)
def test_bad_input_has_its_place(text):
    assert "column" in grade(text, "1").reason


def test_the_published_labels():
    path = Path(os.environ.get("NSR_SHARED", Path(__file__).parents[4] / "shared"))
    if not (path := path / "data/listops/test_d20s.tsv").exists():
        pytest.skip("the ListOps test set is not in ../shared or $NSR_SHARED")
    rows = (line.split("\t") for line in path.read_text().splitlines())
    records = nsr.grade("listops", [nsr.Item(text, reply=label) for label, text in rows])
    assert nsr.Summary(records).statuses == {"correct": 10_000}


def test_recursion_and_votes_carry_the_built_in_transformer_deeper(trained, tmp_path):
    for name, strategies in [("direct", []), ("recursive", ["ast-recursive", "majority-vote"])]:
        options = trained | {"listops.depth": 8, "transformer.temperature": 0.5}
        nsr.Experiment.of_pipeline(
            "listops", solver="transformer", strategies=strategies, options=options
        ).run(tmp_path / name)
    direct, recursive = nsr.Report(tmp_path / "direct", tmp_path / "recursive").rows
    assert direct["accuracy"] < 0.5 < 0.95 < recursive["accuracy"]


def test_a_wider_operation_is_unsupported(trained):
    pipeline = nsr.compose(
        "listops", solver="transformer", strategies=["ast-recursive"], options=trained
    )
    assert pipeline.solve("[MAX 1 [SM 1 2 3 ] ]")[0].status == "unsupported"


class AlwaysSeven(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        choice = {"delta": {"content": "<answer>7</answer>"}, "finish_reason": "stop"}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(f"data: {json.dumps({'choices': [choice]})}\n\n".encode())


def test_a_language_model_takes_it(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    with HTTPServer(("127.0.0.1", 0), AlwaysSeven) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        own = {
            "model": "m",
            "base_url": f"http://127.0.0.1:{server.server_port}",
            "cache": str(tmp_path / "cache"),
        }
        options = {f"openai.{key}": value for key, value in own.items()}
        records = nsr.compose("listops", solver="openai", options=options).solve(
            ["[SM 3 4 ]", "[SM 4 4 ]"]
        )
        server.shutdown()
    assert [record.status for record in records] == ["correct", "wrong"]
