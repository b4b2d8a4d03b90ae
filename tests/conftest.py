import os

import pytest
from click.testing import CliRunner
from hypothesis import settings

import nsr
from nsr.cli.main import main
from support import FIXTURES

settings.register_profile("nsr", derandomize=True, database=None, deadline=None, max_examples=150)
settings.load_profile("nsr")

for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "AWS_", "OPENAI_"))]:
    del os.environ[name]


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
