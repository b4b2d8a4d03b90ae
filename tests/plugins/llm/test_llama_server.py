"""Both SDKs against a real server. Set NSR_LLAMA_SERVER (the program) and NSR_GGUF (a model)."""

import os
import socket
import subprocess
import urllib.request

import pytest

import nsr
from support import KEY, wait_until


@pytest.fixture(scope="module")
def url():
    if not {"NSR_LLAMA_SERVER", "NSR_GGUF"} <= os.environ.keys():
        pytest.skip("NSR_LLAMA_SERVER and NSR_GGUF are not set")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = f"http://127.0.0.1:{port}"

    def is_ready():
        try:
            with urllib.request.urlopen(f"{address}/health"):
                return True
        except OSError:
            return False

    command = [os.environ["NSR_LLAMA_SERVER"], "-m", os.environ["NSR_GGUF"], "--api-key", KEY]
    command += ["--host", "127.0.0.1", "--port", str(port), "-c", "512", "-np", "1", "-t", "1"]
    with subprocess.Popen(
        [*command, "--offline", "--no-webui"], stderr=subprocess.DEVNULL
    ) as process:
        try:
            wait_until(is_ready, process)
            yield address
        finally:
            process.kill()


@pytest.mark.parametrize(("solver", "path"), [("anthropic", ""), ("openai", "/v1")])
def test_a_real_server(url, solver, path, write, monkeypatch):
    def compose(*strategies, key=KEY, max_tokens=40):
        monkeypatch.setenv(f"{solver.upper()}_API_KEY", key)
        own = {"base_url": url + path, "model": "local", "temperature": 0, "max_tokens": max_tokens}
        own["prompt"] = write("p.txt", "What is the capital of {problem}?")
        options = {f"{solver}.{name}": value for name, value in own.items()}
        return nsr.compose("boolean", solver=solver, strategies=strategies, options=options)

    with pytest.raises(nsr.NsrError, match="answered 401"):
        compose(key="another").solve("France")
    word, too_long = compose().solve(["France", "1" + " & 1" * 900])
    assert "Paris" in word.reply
    assert (word.input_tokens > 20, word.output_tokens > 0, too_long.code) == (
        True,
        True,
        "context",
    )
    assert compose(max_tokens=1).solve("France")[0].status == "truncated"
    assert len(compose("self-reflection").solve("France")[0].details["replies"]) == 2
