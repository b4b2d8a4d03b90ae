"""The public face of diagnosis, and its tables."""

import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from nsr.core.analysis.diagnosis.curve import Axes, Curve, voting_strategy
from nsr.core.analysis.diagnosis.predictor import recursion_of
from nsr.core.analysis.diagnosis.sequences import Sequences, sequence_tables
from nsr.core.analysis.diagnosis.shrinking import shrink_failures
from nsr.core.analysis.diagnosis.survey import Cells, Row, Survey
from nsr.core.analysis.series import Run
from nsr.core.experiments.manifest import Manifest
from nsr.core.experiments.restoring import Restorer
from nsr.core.registry.registry import Registry
from nsr.core.specs.abilities import Decomposable
from nsr.core.specs.options import read_axis
from nsr.core.values.errors import NsrError
from nsr.core.values.text import compact, percent, shorten, suggest, value_text
from nsr.core.values.types import FilePath

_TABLES = (
    "totals",
    "rates",
    "steps",
    "outvoted",
    "failures",
    "predictions",
    "lengths",
    "positions",
    "lost_states",
    "counterexamples",
    "groups",
    "faults",
)

Columns = dict[str, Callable[[Row], Any]]

_EXAMPLES_SHOWN, _RATES_SHOWN = 5, 12
_TEXT_SHOWN = 70


@dataclass(frozen=True, kw_only=True)
class Diagnosis:
    """Why a run's pipelines failed. Every row is a JSON object, with its pipeline and task.

    Attributes:
        totals: For each pipeline, the steps asked, wrong and forgiven.
        rates: The error rate of a step, by wave, height and operator.
        steps: The steps that were most often wrong, worst first.
        outvoted: The steps whose commonest answer is wrong, so that votes make them worse.
        failures: Each failed problem, with the first wrong step that reached its root.
        predictions: For each pipeline and point, the predicted accuracy with its 95% band, the
            calls and the cost of a problem, and the measured accuracy.
        lengths: For sequences, the accuracy and the token accuracy at each length.
        positions: The accuracy of the answers that were given, at each of their tokens.
        lost_states: For some failures of a task with states, the first prefix that fails.
        counterexamples: The failures that were shrunk.
        groups: The error rate of a problem, by the task's own kinds of problem.
        faults: What the task found at fault most often, such as a premise that was missed.
        warnings: What a reader must know before trusting the rest.
    """

    totals: list[dict[str, Any]]
    rates: list[dict[str, Any]]
    steps: list[dict[str, Any]]
    outvoted: list[dict[str, Any]]
    failures: list[dict[str, Any]]
    predictions: list[dict[str, Any]]
    lengths: list[dict[str, Any]]
    positions: list[dict[str, Any]]
    lost_states: list[dict[str, Any]]
    counterexamples: list[dict[str, Any]]
    groups: list[dict[str, Any]]
    faults: list[dict[str, Any]]
    warnings: list[str]

    def rows(self) -> Iterator[dict[str, Any]]:
        """Yield every row with its ``kind``, as ``nsr diagnose --json`` prints them."""
        for name in _TABLES:
            yield from ({"kind": name.removesuffix("s"), **row} for row in getattr(self, name))


def diagnose(
    folder: FilePath,
    *,
    predict: Mapping[str, Sequence[Any]] | None = None,
    fit: Mapping[str, Sequence[Any]] | None = None,
    shrink: int = 0,
    options: Mapping[str, Any] | None = None,
    kb: FilePath | None = None,
    registry: Registry | None = None,
) -> Diagnosis:
    """Find out why a run's pipelines failed.

    Without ``shrink``, a solver is called only to find where it loses a task's state, and a metered
    one never is.

    Args:
        folder: The folder of a run. On trees, a pipeline with strategies must have had ``trace``.
        predict: Values of the task's options or a vote's, by ``"component.key"``, at which to
            predict. A pipeline with no vote gets one on each step.
        fit: Predict from the steps at these values of the task's options alone. At the run's
            other points, this tests the prediction on steps that it has not seen.
        shrink: How many failures of each pipeline without recursion to shrink.
        options: The files that the run was made with, and the solver's caps for ``shrink``.
        kb: The knowledge base that the run was made with.
        registry: Where to find the run's task, strategies and solvers.

    Returns:
        The findings.

    Raises:
        NsrError: The folder holds no run, the run kept nothing to diagnose, or an option is wrong.

    Examples:
        >>> experiment = nsr.Experiment.of_pipeline("boolean", strategies=["ast-recursive"], n=5)
        >>> experiment.run("run", trace=True)
        >>> diagnosis = nsr.diagnose("run", predict={"boolean.depth": [8]})
        >>> [(row["by"], row["predicted"], row["accuracy"]) for row in diagnosis.predictions]
        [({'boolean.depth': 6}, 1.0, 1.0), ({'boolean.depth': 8}, 1.0, None)]
    """
    restorer = Restorer(Path(folder), registry or Registry(), options or {}, kb)
    run, calls = Run(Path(folder), Manifest.read(Path(folder))), uuid.uuid4().hex
    votes, own = _split_axes(restorer.registry, run.manifest, predict or {})
    unrun, fitted = (_by_task(restorer, run.manifest, each) for each in (own, fit or {}))
    found: dict[str, list[Row]] = {name: [] for name in _TABLES}
    warnings: list[str] = []
    for task in dict.fromkeys(cell.task for cell in run.manifest.cells):
        unrun[task] |= votes
        cells = Cells(run, task, [*unrun[task], *fitted[task]])
        tables = _tables(cells, restorer, unrun[task], fitted[task], warnings)
        if shrink:
            tables["counterexamples"] = shrink_failures(cells, restorer, shrink, calls, warnings)
        sequences = Sequences(cells, restorer)
        tables |= sequences.tables()
        tables["lost_states"] = sequences.lost_states(shrink, calls, warnings)
        for name, rows in tables.items():
            found[name] += ({**row, "task": task.rpartition("/")[2]} for row in rows)
    if not any(found.values()):
        raise NsrError(f"{folder} has nothing to diagnose: {'; '.join(warnings) or 'no records'}")
    found["steps"].sort(key=lambda row: (-row["wrong"], row["asked"]))
    return Diagnosis(**found, warnings=list(dict.fromkeys(warnings)))


def _tables(
    cells: Cells, restorer: Restorer, unrun: Axes, fit: Axes, warnings: list[str]
) -> dict[str, Iterable[Row]]:
    try:
        task = restorer.parser(cells.all[0].entry).task
        for cell in cells.all:
            recursion_of(cell.entry, restorer.registry)
    except NsrError as error:
        if unrun or fit:
            raise
        task = None
        warnings.append(f"only the stored steps are shown, because {error}")
    survey = Survey(cells, restorer if task else None)
    warnings += survey.warnings
    tables: dict[str, Iterable[Row]] = {
        "totals": survey.totals(),
        "rates": survey.rates(),
        "steps": survey.worst(),
        "failures": survey.failures,
        "groups": survey.groups(),
        "faults": survey.faults(),
    }
    is_predicted = bool(unrun) or isinstance(task, Decomposable)
    if not (task and (is_predicted or any(cell.entry.strategies for cell in cells.all))):
        return tables
    curve = Curve(cells, restorer, fit)
    tables["outvoted"] = curve.outvoted()
    if is_predicted:
        curve.add_measured()
        if unrun:
            curve.add_unrun(unrun)
        if unrun or fit:
            warnings += curve.caveats()
        tables["predictions"] = curve.rows()
    return tables


def _split_axes(
    registry: Registry, manifest: Manifest, axes: Axes
) -> tuple[dict[str, list[Any]], Axes]:
    """Give the axes of a vote, under the run's names for them, and the other axes."""
    votes, others = {}, {}
    for name, values in axes.items():
        if (strategy := voting_strategy(name, registry)) is None:
            others[name] = values
            continue
        key, known = name.rpartition(".")[2], strategy.load().Options.model_fields
        if key not in known:
            raise NsrError(f"unknown option {name}; {suggest(key, known)}")
        swept = (f"{each}.{key}" for each in (strategy.name, strategy.qualified_name))
        votes[next((each for each in swept if each in manifest.sweep), name)] = [*read_axis(values)]
    return votes, others


def _by_task(restorer: Restorer, manifest: Manifest, axes: Axes) -> dict[str, dict[str, list[Any]]]:
    """Give each axis under the run's name for it, with its values as the option takes them."""
    typed: dict[str, dict[str, list[Any]]] = defaultdict(dict)
    cells = {cell.task: cell for cell in manifest.cells}
    for name, values in axes.items():
        component, _, key = name.rpartition(".")
        tasks = (restorer.registry.find("task", each) for each in cells)
        if (task := next((each for each in tasks if each.is_named(component)), None)) is None:
            raise NsrError(
                f"{name} is not an option of the run's task; the measured steps say nothing "
                "about a solver that is set in another way; --predict also takes a vote's options"
            )
        if not issubclass(task.load(), Decomposable):
            raise NsrError(f"the problems of {task.name} are not trees, so they have no steps")
        cell = cells[task.qualified_name]
        swept = (f"{each}.{key}" for each in (task.name, task.qualified_name))
        typed[cell.task][next((each for each in swept if each in manifest.sweep), name)] = [
            restorer.parser(cell, {name: value}).task.options.model_dump(mode="json")[key]
            for value in read_axis(values)
        ]
    return typed


class Table(NamedTuple):
    title: str
    headings: list[str]
    rows: list[list[str]]
    left_out: int
    keys: int = 0
    """If it may be too wide for a terminal, how many columns each part repeats."""


def diagnosis_tables(diagnosis: Diagnosis) -> Iterator[Table]:
    """Give the tables that have rows. Long lists show the first few of each pipeline."""
    counts: Columns = {"asked": _field("asked"), "wrong": _field("wrong"), "error rate": _rate}
    rates: Columns = {"by": lambda row: f"{row['property']} {row['value']}", **counts}
    answers: Columns = {"answered": _answer, "right answer": _field("expected")}
    totals: Columns = {"problems": _field("problems"), "failed": _field("failed"), **counts}
    by = dict.fromkeys(name for row in diagnosis.predictions for name in row["by"])
    failures: Columns = {
        "record": _field("id"),
        "wave": _field("wave"),
        "case": _field("case"),
        "step": _field("step"),
        **answers,
        "forgiven": _field("forgiven"),
    }
    predicted: Columns = {
        "predicted": _predicted,
        "95% band": _band,
        "measured": _share("accuracy"),
        "off by": _gap,
        "fit": _sample,
        "calls each": lambda row: None if row["calls"] is None else f"{row['calls']:,.1f}",
        "cost each": _cost,
    }
    blamed = [row for row in diagnosis.failures if row["node"] is not None or row["case"]]
    # Without recursion, a prediction for a point that was run only repeats what was measured.
    compounded = [
        row for row in diagnosis.predictions if row["basis"] == "steps" or row["accuracy"] is None
    ]
    # Where each problem is one step, a step that was wrong once is just a failed problem.
    stepwise = {_owner(row) for row in diagnosis.totals if row["asked"] > row["problems"]}
    telling = [row for row in diagnosis.steps if row["wrong"] > 1 or _owner(row) in stepwise]
    every: list[tuple[str, Sequence[Row], Columns, int | None]] = [
        ("Steps", diagnosis.totals, totals | {"forgiven": _field("forgiven")}, None),
        ("Error rate of a step", _erring(diagnosis), rates, _RATES_SHOWN),
        (
            "Steps most often wrong",
            telling,
            {"step": _field("step"), **counts, **answers},
            _EXAMPLES_SHOWN,
        ),
        (
            "Steps whose commonest answer is wrong, which more votes make worse",
            diagnosis.outvoted,
            {"step": _field("step"), **counts, **answers},
            _EXAMPLES_SHOWN,
        ),
        ("First wrong step on the way to the root", blamed, failures, _EXAMPLES_SHOWN),
        (
            "Accuracy, predicted from the steps' errors",
            compounded,
            {name: _by(name) for name in by} | predicted,
            None,
        ),
        (
            "Smallest failures",
            diagnosis.counterexamples,
            {name: _by(name) for row in diagnosis.counterexamples for name in row["by"]}
            | {"record": _field("id"), "shrunk to": _smallest}
            | {"length": _length, **answers, "tries": _tries},
            None,
        ),
        ("Error rate of a problem", diagnosis.groups, rates, None),
        (
            "Most frequent faults",
            diagnosis.faults,
            {"fault": _field("fault"), "what": _field("text"), "times": _field("times")},
            _EXAMPLES_SHOWN,
        ),
    ]
    order = {_owner(row): place for place, row in enumerate(diagnosis.totals)}
    keys = {"pipeline": _field("pipeline")}
    if len({row["task"] for row in diagnosis.rows()}) > 1:
        keys["task"] = _field("task")
    for each in sequence_tables(diagnosis.lengths, diagnosis.positions, diagnosis.lost_states):
        yield Table(each.title, each.headings, each.rows, 0, each.keys)
    for title, rows, columns, most in every:
        if rows:
            ordered = sorted(rows, key=lambda row: order.get(_owner(row), 0))
            yield _table(title, ordered, keys | columns, most)


def _table(title: str, rows: Sequence[Row], columns: Columns, most: int | None) -> Table:
    seen: Counter[tuple[Any, ...]] = Counter()
    shown = []
    for row in rows:
        seen[key := (_owner(row), row.get("property"), row.get("fault"))] += 1
        if most is None or seen[key] <= most:
            shown.append(row)
    texts = {name: [_text(column(row)) for row in shown] for name, column in columns.items()}
    texts = {name: own for name, own in texts.items() if any(own)}
    lines = [list(line) for line in zip(*texts.values(), strict=True)]
    return Table(title, list(texts), lines, len(rows) - len(shown))


def _owner(row: Row) -> tuple[str, str]:
    return row["pipeline"], row["task"]


def _erring(diagnosis: Diagnosis) -> list[Row]:
    erring = {_owner(row) for row in diagnosis.totals if row["wrong"]}
    return [row for row in diagnosis.rates if _owner(row) in erring]


def _text(value: Any) -> str:
    if type(value) is int:
        return f"{value:,}"
    return "" if value is None else shorten(value_text(value), _TEXT_SHOWN)


def _smallest(row: Row) -> str:
    """Where even the compact form is too long, the input's own two ends say more."""
    return short if len(short := compact(row["smallest"])) <= _TEXT_SHOWN else str(row["smallest"])


def _field(name: str) -> Callable[[Row], Any]:
    return lambda row: row[name]


def _by(name: str) -> Callable[[Row], Any]:
    return lambda row: "(none)" if row["by"].get(name, "") is None else row["by"].get(name)


def _share(name: str) -> Callable[[Row], str]:
    return lambda row: "" if row[name] is None else percent(row[name])


def _predicted(row: Row) -> str:
    return _share("predicted")(row) or "unknown"


def _band(row: Row) -> str:
    return "" if row["low"] is None else f"{percent(row['low'])} to {percent(row['high'])}"


def _cost(row: Row) -> str:
    """A run without prices has only tokens to show."""
    if cost := row["cost"]:
        return f"{cost:,.2f}" if cost >= 1 else f"{cost:.3g}"
    tokens = (row["input_tokens"] or 0) + (row["output_tokens"] or 0)
    return f"{tokens:,.0f} tokens" if tokens else ""


def _sample(row: Row) -> str:
    return "" if row["accuracy"] is None else "in-sample" if row["in_sample"] else "held out"


def _rate(row: Row) -> str:
    """A step's rate can be tiny and still matter, so it keeps two digits."""
    rate = row["rate"] or 0
    return f"{100 * rate:.2g}%" if 0.00001 <= rate < 0.01 else percent(rate)


def _gap(row: Row) -> str:
    if None in (row["predicted"], row["accuracy"]):
        return ""
    return f"{round(100 * (row['predicted'] - row['accuracy']), 1) + 0:+.1f}"


def _answer(row: Row) -> Any:
    return f"({row.get('verdict') or row['status']})" if row["answer"] is None else row["answer"]


def _length(row: Row) -> Any:
    return f"{row['length']:,}, the least" if row["shortest"] else row["length"]


def _tries(row: Row) -> str:
    return f"{row['tries']:,}{'' if row['finished'] else ', unfinished'}"
