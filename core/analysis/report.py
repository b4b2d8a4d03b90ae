"""The public face of reports. It imports matplotlib, jinja2 and pandas only on first use."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from nsr.core.analysis.series import coordinates
from nsr.core.analysis.tables import (
    Row,
    Table,
    as_latex,
    as_markdown,
    flattened,
    summary_table,
    tables,
)
from nsr.core.analysis.totals import Totals
from nsr.core.experiments.folder import latest_records
from nsr.core.values.errors import NsrError
from nsr.core.values.records import Record
from nsr.core.values.text import counted, suggest
from nsr.core.values.types import FilePath

if TYPE_CHECKING:
    import pandas
    from matplotlib.figure import Figure

# These can be far larger than the rest of a record.
_LEFT_OUT = ("version", "trace", "steps", "draws")

T = TypeVar("T")


def to_pandas(records: Iterable[Record]) -> "pandas.DataFrame":
    """Put records into a data frame. This needs the extra ``pandas``.

    Args:
        records: From a pipeline, or from ``read_records``.

    Returns:
        A row for each record and a column for each field, without the steps of a trace. The records
        of a run also have the columns ``pipeline`` and ``seed``, and one for each swept option.

    Examples:
        >>> frame = nsr.to_pandas(nsr.compose("boolean").solve(["1 & 0", "1 | 0"]))
        >>> frame["answer"].tolist()
        ['false', 'true']
    """
    return frame(_lean(record.to_dict()) for record in records)


def frame(rows: Iterable[Row]) -> "pandas.DataFrame":
    try:
        import pandas
    except ImportError as error:
        advice = "install nsr with its extra, as in pip install '.[pandas]'"
        raise NsrError(f"data frames need pandas; {advice}") from error
    return pandas.DataFrame([dict(flattened(row)) for row in rows])


def record_rows(report: Totals) -> Iterator[Row]:
    """Give the records of all the runs, under the names that the report has for the pipelines."""
    axes = [*report.by, *(axis for run in report.runs for axis in run.manifest.sweep)]
    for run in report.runs:
        places = [
            {"pipeline": each.series, **coordinates(each.cell, axes)}
            for each in report.cells
            if each.run is run
        ]
        for record in latest_records(run.folder, run.manifest.cells):
            place = places[record["cell"] - 1]
            yield place | _lean(record) | place


def _lean(record: dict[str, Any]) -> dict[str, Any]:
    # A swept number of training steps is no list.
    return {
        k: v for k, v in record.items() if k not in _LEFT_OUT or (k == "steps" and type(v) is int)
    }


class Report(Totals):
    """The totals of one or more runs, always worked out afresh from their records.

    What is left unset comes from the first run that lists a paper's figures, or else from the
    first run. In a notebook, a report shows its figure and its tables.

    Args:
        *folders: The folders of the runs.
        by: The fields to group by: any of a record's, or a swept option.
        means: Numeric fields of the records to average.
        baseline: The pipeline that the others are compared with. Without one, each is compared
            with every other.
        registry: Where to find the task, for its own scores and to read its problems' trees.
        labels: Your own words for a field, a value, a pipeline, ``accuracy`` or ``title``.
        metric: What the accuracy, its floor and the differences count: ``exact_match``, or
            ``token_accuracy``, the share of an answer's tokens that are right.

    Attributes:
        rows: For each pipeline and group, the accuracy, its interval, the statuses and the costs.
        overall: For each pipeline and task, each seed's mean over a sweep such as of the length,
            with the best and the mean of those scores.
        differences: For two pipelines, the difference on the problems that both were given.
        scores: The task's own figures, as the highest, mean and SD over each pipeline's trials.
        curves: The loss and any monitored accuracy of each training, step by step.
        warnings: What a reader must know before trusting the figures.

    Examples:
        >>> nsr.Experiment.of_pipeline("boolean", n=5).run("run")
        >>> [(row["pipeline"], row["accuracy"]) for row in nsr.Report("run").rows]
        [('exact', 1.0)]
    """

    def save(self, out: FilePath) -> None:
        """Write ``report.html``, the tables as JSON, CSV, Markdown and LaTeX, and the figures.

        Args:
            out: The folder to write them in. The files of an earlier report are replaced.

        Raises:
            NsrError: It needs the name of a file that nsr did not write, or that has been edited.
        """
        from nsr.core.analysis.files import save

        save(self, Path(out))

    def figure(self, name: str = "accuracy") -> "Figure":
        """Draw a figure, to show, change or save.

        Args:
            name: ``accuracy``, ``statuses``, ``cost``, ``means`` or ``training``.

        Returns:
            A new matplotlib figure.

        Examples:
            >>> nsr.Experiment.of_pipeline("boolean", sweep={"boolean.depth": [1, 2]}).run("two")
            >>> nsr.Report("two").figure().axes[0].get_xlabel()
            'depth'
        """
        from nsr.core.analysis.figures.drawing import FIGURES, draw

        _chosen("figure", name, FIGURES)
        if not (drawn := draw(self, [name])):
            raise NsrError(f"this report has nothing to show in the figure '{name}'")
        return drawn[name]

    def to_pandas(self, table: str = "accuracy") -> "pandas.DataFrame":
        """Give a table as a data frame. This needs the extra ``pandas``.

        Args:
            table: ``accuracy``, ``overall``, ``differences``, ``scores``, ``curves`` or
                ``records``.

        Returns:
            The figures as numbers, with the pipeline's label and each swept option as columns.
        """
        rows = {"accuracy": self.rows, "differences": self.differences, "scores": self.scores}
        rows |= {"overall": self.overall, "curves": self.curves}
        return frame(_chosen("table", table, {**rows, "records": record_rows(self)}))

    def to_latex(self, table: str = "summary") -> str:
        """Write a table in LaTeX.

        Args:
            table: ``summary``, which has a column for each point of the figure's axis, or a line
                for each of over 20 lengths; ``tasks``, which has a line for each task and a column
                for each pipeline; or ``accuracy``, ``overall``,
                ``statuses``, ``differences`` or ``scores``.

        Returns:
            A ``tabular`` that needs the package booktabs.
        """
        return as_latex(self._table(table))

    def to_markdown(self, table: str = "summary") -> str:
        """Write a table in Markdown.

        Args:
            table: As for ``to_latex``.

        Returns:
            The table, with a line on its intervals.

        Examples:
            >>> nsr.Experiment.of_pipeline("boolean", n=20).run("twenty")
            >>> nsr.Report("twenty").to_markdown().splitlines()[2]
            '| exact | 100.0 [83.9, 100.0] |'
        """
        return as_markdown(self._table(table))

    def _table(self, name: str) -> Table:
        return _chosen("table", name, {"summary": summary_table(self), **tables(self, plain=True)})

    def __repr__(self) -> str:
        folders = ", ".join(str(run.folder) for run in self.runs)
        return f"<Report of {folders}: {counted(len(self.rows), 'row')}>"

    def _repr_html_(self) -> str:
        from nsr.core.analysis.figures.drawing import draw
        from nsr.core.analysis.page.rendering import notebook_view

        return notebook_view(self, draw(self, ["accuracy"])["accuracy"].content("png"))


def _chosen(kind: str, name: str, choices: Mapping[str, T]) -> T:
    if name not in choices:
        raise NsrError(f"this report has no {kind} '{name}'; {suggest(name, choices)}")
    return choices[name]
