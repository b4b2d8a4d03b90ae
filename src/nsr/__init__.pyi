from .core.analysis.diagnosis.diagnosis import Diagnosis, diagnose
from .core.analysis.report import Report, to_pandas
from .core.devkit.conformance.kit import check_plugin
from .core.devkit.conformance.rules import Check, Conformance
from .core.devkit.scaffold.package import new_plugin
from .core.experiments.experiment import Experiment
from .core.experiments.folder import read_records
from .core.experiments.grading import grade, regrade
from .core.formats.problem_files import read_items
from .core.formats.prompts import read_template, write_prompt
from .core.formats.replies import read_reply
from .core.formats.rows import Row, read_rows
from .core.pipeline.certificate import Certificate, certify
from .core.pipeline.compose import compose, generate, inspect, train
from .core.pipeline.pipeline import Pipeline
from .core.pipeline.rewards import reward_function
from .core.registry.registry import Registry
from .core.specs.abilities import (
    Decomposable,
    Diagnosable,
    Enumerable,
    Expandable,
    Findings,
    Grammatical,
    Grounded,
    Inspection,
    Labelled,
    Partitioned,
    Promptable,
    Queryable,
    ReadsFiles,
    ReadsRows,
    Rewarding,
    Rule,
    Scorecard,
    Scored,
    Splittable,
    Tokenizable,
)
from .core.specs.hooks import API_VERSION, Entry, hookimpl, requires_api
from .core.specs.options import Options, Range
from .core.specs.sequence_task import SequenceParser, SequenceTask
from .core.specs.solver import (
    Certifiable,
    LoadsByName,
    OnProgress,
    Proof,
    Refusal,
    Searchable,
    Searched,
    SimpleSolver,
    Solver,
    Strategy,
    Trainable,
    TrainingJob,
    Voting,
)
from .core.specs.task import Grade, Parser, Task
from .core.specs.tree_task.notation import Expression, Operator
from .core.specs.tree_task.task import TreeParser, TreeTask
from .core.values.attempts import AskedStep, Attempt, Failure, Request, Step, Turn, Usage
from .core.values.contracts import (
    TERMINATOR,
    VOCABULARY_REFUSAL,
)
from .core.values.errors import LimitError, NsrError, ParseError, StoppedError
from .core.values.hashes import derive_seed
from .core.values.items import Item
from .core.values.records import Record, read_steps
from .core.values.summary import Summary
from .core.values.text import counted, shorten
from .core.values.trees import Tree

__all__ = [
    "API_VERSION",
    "TERMINATOR",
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
    "Labelled",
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
    "Searchable",
    "Searched",
    "SequenceParser",
    "SequenceTask",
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
    "Voting",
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
