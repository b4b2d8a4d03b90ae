"""nsr, a neuro-symbolic reasoning workbench.

>>> import nsr
>>> pipeline = nsr.compose("boolean", solver="transformer", strategies=["ast-recursive"])
>>> [record.answer for record in pipeline.solve(["not (true and false)", "0 | !1"])]
['true', 'false']

The names in ``__all__`` are the public API. ``nsr.core`` and ``nsr.cli`` are internal.
"""

from nsr.core.abilities import (
    Decomposable,
    Enumerable,
    Partitioned,
    Promptable,
    Scorecard,
    Scored,
    Splittable,
    Tokenizable,
)
from nsr.core.attempts import Attempt, Failure, Request, Step, Turn, Usage
from nsr.core.certificate import Certificate, certify
from nsr.core.composition import compose, generate, inspect, train
from nsr.core.conformance.kit import check_plugin
from nsr.core.conformance.rules import Check, Conformance
from nsr.core.errors import LimitError, NsrError, ParseError, StoppedError
from nsr.core.experiments.experiment import Experiment
from nsr.core.experiments.journal import read_records
from nsr.core.hooks import API_VERSION, Entry, hookimpl, requires_api
from nsr.core.inputs import Item, Row, read_items, read_rows
from nsr.core.knowledge import Grounded, Inspection
from nsr.core.language.grading import grade
from nsr.core.language.prompts import read_template, write_prompt
from nsr.core.language.regrading import regrade
from nsr.core.language.replies import read_reply
from nsr.core.options import Options
from nsr.core.pipeline import Pipeline
from nsr.core.records import Record, Summary
from nsr.core.registry import Registry
from nsr.core.reports.report import Report
from nsr.core.scaffold.package import new_plugin
from nsr.core.seeds import derive_seed
from nsr.core.solver import Refusal, SimpleSolver, Solver, Strategy
from nsr.core.task import Grade, Parser, Task
from nsr.core.text import counted, shorten
from nsr.core.training import Trainable, TrainingJob
from nsr.core.trees import Tree

__all__ = [
    "API_VERSION",
    "Attempt",
    "Certificate",
    "Check",
    "Conformance",
    "Decomposable",
    "Entry",
    "Enumerable",
    "Experiment",
    "Failure",
    "Grade",
    "Grounded",
    "Inspection",
    "Item",
    "LimitError",
    "NsrError",
    "Options",
    "ParseError",
    "Parser",
    "Partitioned",
    "Pipeline",
    "Promptable",
    "Record",
    "Refusal",
    "Registry",
    "Report",
    "Request",
    "Row",
    "Scorecard",
    "Scored",
    "SimpleSolver",
    "Solver",
    "Splittable",
    "Step",
    "StoppedError",
    "Strategy",
    "Summary",
    "Task",
    "Tokenizable",
    "Trainable",
    "TrainingJob",
    "Tree",
    "Turn",
    "Usage",
    "certify",
    "check_plugin",
    "compose",
    "counted",
    "derive_seed",
    "generate",
    "grade",
    "hookimpl",
    "inspect",
    "new_plugin",
    "read_items",
    "read_records",
    "read_reply",
    "read_rows",
    "read_template",
    "regrade",
    "requires_api",
    "shorten",
    "train",
    "write_prompt",
]
