"""nsr, a neuro-symbolic reasoning workbench.

>>> import nsr
>>> pipeline = nsr.compose("boolean", solver="transformer", strategies=["ast-recursive"])
>>> [record.answer for record in pipeline.solve(["not (true and false)", "0 | !1"])]
['true', 'false']

The names in ``__all__`` are the public API. ``nsr.core`` and ``nsr.cli`` are internal.
"""

from nsr.core.analysis.diagnosis.diagnosis import Diagnosis, diagnose
from nsr.core.analysis.frames import to_pandas
from nsr.core.analysis.report import Report
from nsr.core.devkit.conformance.kit import check_plugin
from nsr.core.devkit.conformance.rules import Check, Conformance
from nsr.core.devkit.scaffold.package import new_plugin
from nsr.core.experiments.experiment import Experiment
from nsr.core.experiments.grading import grade
from nsr.core.experiments.journal import read_records
from nsr.core.experiments.regrading import regrade
from nsr.core.formats.problem_files import read_items
from nsr.core.formats.prompts import read_template, write_prompt
from nsr.core.formats.replies import read_reply
from nsr.core.formats.rows import Row, read_rows
from nsr.core.pipeline.certificate import Certificate, certify
from nsr.core.pipeline.compose import compose, generate, inspect, train
from nsr.core.pipeline.pipeline import Pipeline
from nsr.core.pipeline.rewards import reward_function
from nsr.core.registry.registry import Registry
from nsr.core.specs.abilities import (
    Decomposable,
    Diagnosable,
    Enumerable,
    Expandable,
    Findings,
    Partitioned,
    Promptable,
    Scorecard,
    Scored,
    Splittable,
    Tokenizable,
)
from nsr.core.specs.files import ReadsFiles, ReadsRows
from nsr.core.specs.grammar import Grammatical, Rule
from nsr.core.specs.hooks import API_VERSION, Entry, hookimpl, requires_api
from nsr.core.specs.knowledge import Grounded, Inspection, Queryable
from nsr.core.specs.options import Options
from nsr.core.specs.proofs import Certifiable, Proof
from nsr.core.specs.ranges import Range
from nsr.core.specs.rewards import Rewarding
from nsr.core.specs.solver import Refusal, SimpleSolver, Solver, Strategy
from nsr.core.specs.task import Grade, Parser, Task
from nsr.core.specs.training import OnProgress, Trainable, TrainingJob
from nsr.core.specs.tree_task.notation import Expression
from nsr.core.specs.tree_task.operators import Operator
from nsr.core.specs.tree_task.parser import TreeParser
from nsr.core.specs.tree_task.task import TreeTask
from nsr.core.specs.weights import LoadsByName
from nsr.core.values.attempts import AskedStep, Attempt, Failure, Request, Step, Turn, Usage
from nsr.core.values.contracts import (
    BEYOND_TRAINING_MARK,
    CHECKPOINT_OPTION,
    HEIGHT_DETAIL,
    REJECTED_FAILURE,
    SEEN_IN_TRAINING_MARK,
    STOP_DETAIL,
    VOCABULARY_REFUSAL,
)
from nsr.core.values.errors import LimitError, NsrError, ParseError, StoppedError
from nsr.core.values.hashes import derive_seed
from nsr.core.values.items import Item
from nsr.core.values.records import Record
from nsr.core.values.step_rows import read_steps
from nsr.core.values.summary import Summary
from nsr.core.values.text import counted, shorten
from nsr.core.values.trees import Tree

__all__ = [
    "API_VERSION",
    "BEYOND_TRAINING_MARK",
    "CHECKPOINT_OPTION",
    "HEIGHT_DETAIL",
    "REJECTED_FAILURE",
    "SEEN_IN_TRAINING_MARK",
    "STOP_DETAIL",
    "VOCABULARY_REFUSAL",
    "AskedStep",
    "Attempt",
    "Certifiable",
    "Certificate",
    "Check",
    "Conformance",
    "Decomposable",
    "Diagnosable",
    "Diagnosis",
    "Entry",
    "Enumerable",
    "Expandable",
    "Experiment",
    "Expression",
    "Failure",
    "Findings",
    "Grade",
    "Grammatical",
    "Grounded",
    "Inspection",
    "Item",
    "LimitError",
    "LoadsByName",
    "NsrError",
    "OnProgress",
    "Operator",
    "Options",
    "ParseError",
    "Parser",
    "Partitioned",
    "Pipeline",
    "Promptable",
    "Proof",
    "Queryable",
    "Range",
    "ReadsFiles",
    "ReadsRows",
    "Record",
    "Refusal",
    "Registry",
    "Report",
    "Request",
    "Rewarding",
    "Row",
    "Rule",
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
    "TreeParser",
    "TreeTask",
    "Turn",
    "Usage",
    "certify",
    "check_plugin",
    "compose",
    "counted",
    "derive_seed",
    "diagnose",
    "generate",
    "grade",
    "hookimpl",
    "inspect",
    "new_plugin",
    "read_items",
    "read_records",
    "read_reply",
    "read_rows",
    "read_steps",
    "read_template",
    "regrade",
    "requires_api",
    "reward_function",
    "shorten",
    "to_pandas",
    "train",
    "write_prompt",
]
