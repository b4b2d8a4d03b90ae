import os
import uuid

import pytest
from click.testing import CliRunner
from hypothesis import settings

import nsr
from nsr.cli.main import main
from scripted_server import Server
from support import FIXTURES, KEY

settings.register_profile("nsr", derandomize=True, database=None, deadline=None, max_examples=150)
settings.load_profile("nsr")

for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "AWS_", "OPENAI_"))]:
    del os.environ[name]
# No SDK may find a profile on this machine, or ask a metadata address for credentials.
_NOWHERE = str(FIXTURES / "nowhere")
os.environ |= dict.fromkeys(
    ("ANTHROPIC_CONFIG_DIR", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"),
    _NOWHERE,
)
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


@pytest.fixture(autouse=True)
def cache_file(tmp_path_factory, monkeypatch):
    path = tmp_path_factory.getbasetemp() / "caches" / f"{uuid.uuid4().hex}.sqlite"
    monkeypatch.setenv("NSR_CACHE", str(path))
    return path


@pytest.fixture
def server(monkeypatch):
    """Both SDKs are pointed at it, with a dummy key."""
    with Server() as started:
        for sdk, path in (("ANTHROPIC", ""), ("OPENAI", "/v1")):
            monkeypatch.setenv(f"{sdk}_API_KEY", KEY)
            monkeypatch.setenv(f"{sdk}_BASE_URL", started.url + path)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield started
        started.shutdown()


@pytest.fixture
def cli():
    """Run the command line in this process."""

    def run(*arguments):
        return CliRunner().invoke(main, [str(each) for each in arguments], catch_exceptions=False)

    return run


@pytest.fixture
def write(tmp_path):
    """Write a file, byte for byte, and return its path."""

    def write_file(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture(scope="session")
def toys():
    """A registry with a second task and some badly behaved solvers."""
    return nsr.Registry(FIXTURES / "toys.yaml")


@pytest.fixture(scope="session")
def main_job():
    return nsr.compose("boolean", solver="transformer", strategies=["ast-recursive"])


@pytest.fixture(scope="session")
def scripted():
    """Compose strategies over a fallible Boolean solver; bare option names are that solver's."""
    registry = nsr.Registry(FIXTURES / "simplifiers.yaml")

    def compose(*strategies, options=(), **own):
        named = {f"scripted.{key}": value for key, value in own.items()} | dict(options)
        return nsr.compose(
            "boolean", solver="scripted", strategies=strategies, options=named, registry=registry
        )

    return compose
