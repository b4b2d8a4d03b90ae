"""The entry point: the command group, and how a command ends when something goes wrong."""

import io
import logging
import pkgutil
import sys
import traceback
from typing import Any

import click

from nsr.cli.arguments import DEBUG, common_options
from nsr.cli.terminal import LogHandler, has_started, say
from nsr.core.values.errors import NsrError, StoppedError, explain

_COMMANDS = {
    "list": "components:list_components",
    "show": "components:show",
    "plugin": "components:plugin",
    **{name: f"solving:{name}" for name in ("solve", "generate", "inspect", "train", "certify")},
    **{name: f"runs:{name}" for name in ("run", "grade", "report", "diagnose")},
    "eval": "runs:evaluate",
}


class _Commands(click.Group):
    """Imports a command only when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        target = _COMMANDS.get(cmd_name)
        return pkgutil.resolve_name(f"nsr.cli.{target}") if target else None

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            # nsr reads UTF-8, so it writes that to files and pipes, whatever the locale.
            if isinstance(stream, io.TextIOWrapper):
                encoding = None if stream.isatty() else "utf-8"
                stream.reconfigure(encoding=encoding, errors="backslashreplace")
        logger, handler = logging.getLogger("nsr"), LogHandler()
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
            raise
        except KeyboardInterrupt:
            say("stopped", "yellow")
            sys.exit(1)
        except StoppedError as error:
            say(f"stopped: {error}", "yellow")
            sys.exit(1)
        except Exception as error:
            if ctx.meta.get(DEBUG):
                traceback.print_exc()
            expected = isinstance(error, NsrError | OSError) or ctx.meta.get(DEBUG)
            say(f"error: {explain(error)}{'' if expected else ' (--debug shows where)'}", "red")
            sys.exit(1 if has_started() else 2)
        finally:
            logger.removeHandler(handler)
            logger.setLevel(logging.NOTSET)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="nsr-workbench", prog_name="nsr")
@common_options
def main() -> None:
    """Measure how solvers fail on deeper problems, and mend that with symbolic structure.

    Start with `nsr list` to see the parts, then compose them with `nsr solve`.
    """
