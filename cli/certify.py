"""``nsr certify``."""

import sys
from typing import Any

import click

import nsr
from nsr.cli import arguments, rendering
from nsr.cli.terminal import emit, emit_json, progress_bar
from nsr.core.values.text import value_text


@click.command("certify")
@arguments.pipeline_options
@click.option(
    "--height",
    type=click.IntRange(min=0),
    help="Solve every problem up to this height. Default: the solver's own proof or, "
    "if it has none, its trusted height.",
)
@click.option("--draw", metavar="FILE", help="Draw the minimized machine, for Graphviz's dot.")
@arguments.json_option
@arguments.common_options
def command(height: int | None, draw: str | None, as_json: bool, **parts: Any) -> None:
    """Prove a solver right, or find a problem that it gets wrong.

    Some solvers bring a proof that covers every depth. Any other solves every problem up to a
    height, which covers every depth only under a recursion that cuts at or below that height.
    """
    pipeline = nsr.compose(**parts, registry=arguments.load_registry())
    with progress_bar("certifying") as on_progress:
        certificate = nsr.certify(pipeline, height=height, draw=draw, on_progress=on_progress)
    if as_json:
        emit_json(certificate.to_dict())
    else:
        _print_findings(certificate)
        _print_verdict(certificate, pipeline)
    sys.exit(0 if certificate.holds else 1)


def _print_findings(certificate: nsr.Certificate) -> None:
    height, margin = certificate.height, certificate.smallest_margin
    extent = "" if height is None else f", every one up to height {height}"
    emit(f"{certificate.unit}: {certificate.problems:,}{extent}")
    for name, value in certificate.details.items():
        emit(f"{name.replace('_', ' ')}: {value_text(value)}")
    if certificate.stopped_early:
        emit(f"errors: at least {certificate.errors:,} (the check stopped there)")
    elif certificate.undecided and not certificate.errors:
        emit("errors: none found")
    else:
        emit(f"errors: {certificate.errors:,}")
    for number, record in enumerate(certificate.examples):
        answer, expected = rendering.answer_text(record), value_text(record.expected)
        # The first is printed whole, so that it can be pasted into nsr solve.
        text = nsr.shorten(record.input) if number else record.input
        emit(f"  {text} => {answer}, not {expected}")
    if (more := certificate.errors - len(certificate.examples)) > 0:
        emit(f"  and {more:,} more")
    if margin is None:
        emit("smallest margin: not reported")
    else:
        emit(f"smallest margin: {margin:{'.2f' if abs(margin) >= 0.01 else '.1e'}}")
    if certificate.marks:
        emit(f"marked: {', '.join(certificate.marks)}")


def _print_verdict(certificate: nsr.Certificate, pipeline: nsr.Pipeline) -> None:
    if certificate.errors:
        emit("not certified")
    elif not certificate.holds:
        emit(f"not certified: {certificate.undecided or 'the solver is not deterministic'}")
    else:
        emit(f"certified: right on {certificate.covers}")
        # Recursion cannot cut below height 1.
        if (height := certificate.height) and isinstance(pipeline.task, nsr.Decomposable):
            emit(f"This covers every depth only if a recursion cuts at height {height} or less.")
            if (trusted := pipeline.trusted_height) and trusted > height:
                emit(f"By default it cuts at {trusted}, this solver's trusted height.")
