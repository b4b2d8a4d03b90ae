"""A process of its own for reasoning-gym and Math-Verify.

There a model's ``9**9**9`` can be stopped, from any thread, and a generator that walks through a
set does so in the same order every time.
"""

import ast
import atexit
import dataclasses
import faulthandler
import json
import os
import random
import re
import subprocess
import sys
import threading
import typing
from contextlib import suppress
from difflib import get_close_matches
from functools import lru_cache
from importlib import metadata
from typing import Any

import nsr

SECONDS = {"configure": 120, "pose": 120, "score": 30, "same_math": 30}

# These scorers call eval on an answer, to see whether it is a list.
_EVALUATING = ("binary_matrix", "n_queens", "spiral_matrix", "string_insertion")
# These give it to SymPy's parser, which runs it as Python. They get nothing but arithmetic.
_PARSING = (
    *("countdown", "puzzle24", "polynomial_multiplication"),
    *("simple_integration", "intermediate_integration"),
)
_ARITHMETIC = re.compile(
    r"(?:[\s()+*/^-]|[0-9]+(?:\.[0-9]*)?|\.[0-9]+"
    r"|(?:(?:a|arc)?(?:sin|cos|tan|cot|sec|csc)h?|exp|log|ln|sqrt|[Aa]bs|pi|[A-Za-z])\b)*+"
)
_SIZE = 5  # With fewer, acre would leave out some of its kinds of problem.
# Where a generator that has many right answers keeps one of them.
_EXAMPLES = ("example_correct_answer", "example_answer", "possible_answer")

_lock = threading.Lock()
_processes: dict[int, "subprocess.Popen[str]"] = {}
"""By the id of the parent, since a fork must not share one."""


def require(package: str, extra: str) -> str:
    """Give a package's version, or say how to install it."""
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError as error:
        advice = f"in nsr's folder, run pip install '.[{extra}]'"
        raise nsr.NsrError(f"this needs {package}; {advice}") from error


def call(function: str, *arguments: Any) -> Any:
    """Run a function of this module in the worker. All values are JSON."""
    with _lock:
        if os.getpid() not in _processes:
            _processes[os.getpid()] = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"PYTHONHASHSEED": "0", "PYTHONWARNINGS": "ignore"},
                text=True,
            )
        process, line = _processes[os.getpid()], ""
        assert process.stdout
        try:
            with suppress(BrokenPipeError):
                request = json.dumps([function, SECONDS[function], arguments])
                print(request, file=process.stdin, flush=True)
                line = process.stdout.readline()
        finally:
            if not line:
                stop()
    if not line:
        raise nsr.LimitError("time", f"it took over {SECONDS[function]} s, or all the memory")
    result, error = json.loads(line)
    if error:
        raise nsr.NsrError(error)
    return result


@atexit.register
def stop() -> None:
    if process := _processes.pop(os.getpid(), None):
        with suppress(BrokenPipeError), process:
            process.kill()


def _serve() -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Some generators print.
    functions: dict[str, Any] = {
        each.__name__: each for each in (configure, pose, score, same_math)
    }
    for line in sys.stdin:
        name, seconds, arguments = json.loads(line)
        faulthandler.dump_traceback_later(seconds, exit=True)
        try:
            reply = [functions[name](*arguments), None]
        except nsr.NsrError as error:
            reply = [None, str(error)]
        except Exception as error:
            reply = [None, f"{nsr.shorten(arguments[0])}: {type(error).__name__}: {error}"]
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(reply), file=replies, flush=True)


def same_math(first: str, second: str) -> bool:
    """Read both as LaTeX, by its grammar. Math-Verify's other reader would eval the text."""
    from math_verify import LatexExtractionConfig, parse, verify

    latex = [LatexExtractionConfig(boxed_match_priority=0)]
    gold, answer = (
        parse(f"\\boxed{{{each}}}", latex, "no_fallback", "first_match", parsing_timeout=None)
        for each in (first, second)
    )
    return bool(verify(gold, answer, timeout_seconds=None))


def _unknown(kind: str, name: str, known: Any) -> nsr.NsrError:
    choices = ", ".join(get_close_matches(name, known) or sorted(known))
    return nsr.NsrError(f"reasoning-gym has no {kind} '{name}'; choose from {choices}")


def _config(name: str, settings: dict[str, Any]) -> Any:
    """Give each setting its declared type, which JSON and the command line lose."""
    from pydantic import TypeAdapter, ValidationError
    from reasoning_gym.factory import DATASETS

    if name not in DATASETS:
        raise _unknown("generator", name, DATASETS)
    config = DATASETS[name][1]()
    types = typing.get_type_hints(type(config))
    known = {each.name for each in dataclasses.fields(config)} - {"seed", "size"}
    typed = {}
    for key, value in settings.items():
        ends = [f"min_{key}", f"max_{key}"]
        for each in ends if key not in known and known.issuperset(ends) else [key]:
            if each not in known:
                raise _unknown(f"setting of {name} called", key, known)
            try:
                typed[each] = TypeAdapter(types[each]).validate_python(value)
            except ValidationError as error:
                raise nsr.NsrError(f"gym.{key}: {error.errors()[0]['msg']}") from error
    return dataclasses.replace(config, **typed)


def configure(name: str, level: int | None, own: dict[str, Any]) -> dict[str, Any]:
    """Give the settings of a level, with the user's own laid over them."""
    from pydantic_core import to_jsonable_python
    from reasoning_gym.factory import create_curriculum, has_curriculum

    default, settings = _config(name, {}), {}
    if level is not None:
        if not has_curriculum(name):
            raise nsr.NsrError(f"{name} has no curriculum, so leave gym.level unset")
        curriculum = create_curriculum(name)
        if level > (top := max(len(each.levels) for each in curriculum.attributes.values()) - 1):
            raise nsr.NsrError(f"{name} has the levels 0 to {top}")
        curriculum.set_global_level(level)
        chosen = vars(curriculum.generate_configuration())
        settings = {key: value for key, value in chosen.items() if value != getattr(default, key)}
    settings = to_jsonable_python(settings) | own
    config = _config(name, settings)
    try:
        getattr(config, "validate", bool)()
    except (AssertionError, ValueError) as error:
        raise nsr.NsrError(f"{name} refuses these settings: {error}") from error
    changed = {key: value for key, value in vars(config).items() if value != getattr(default, key)}
    return dict(to_jsonable_python(changed))


def _dataset(name: str, seed: int, settings: str) -> Any:
    import numpy
    from reasoning_gym.factory import DATASETS

    config = dataclasses.replace(_config(name, json.loads(settings)), seed=seed, size=_SIZE)
    random.seed(seed)  # Some generators draw from the global streams too.
    numpy.random.seed(seed)
    return DATASETS[name][0](config=config)


_scorer = lru_cache(maxsize=4)(_dataset)


@lru_cache(maxsize=4096)
def _entry(name: str, seed: int, settings: str) -> Any:
    """Each comes from a new dataset, so that none depends on those before it."""
    return _dataset(name, seed, settings)[0]


def pose(name: str, seed: int, settings: str) -> tuple[str, str | None]:
    entry = _entry(name, seed, settings)
    answers = (entry["answer"], *map(entry["metadata"].get, _EXAMPLES))
    answer = next((each for each in answers if each not in (None, "")), None)
    return entry["question"], answer if isinstance(answer, str | None) else json.dumps(answer)


def _may_be_right(name: str, entry: Any, answer: str) -> bool:
    """Keep code from a scorer, and make the checks that two of them leave out."""
    if name in _PARSING and not _ARITHMETIC.fullmatch(answer):
        return False
    if name == "game_of_life_halting":  # Its scorer takes any text.
        return bool(answer.casefold() == entry["answer"].casefold())
    if name == "puzzle24":  # Its scorer takes any four numbers that make 24.
        return sorted(map(int, re.findall(r"\d{1,9}", answer))) == sorted(
            entry["metadata"]["numbers"]
        )
    return True


def score(name: str, seed: int, settings: str, readings: list[str]) -> float:
    entry, scorer, scores = _entry(name, seed, settings), _scorer(name, 0, settings), [0.0]
    if name in _EVALUATING:
        vars(sys.modules[type(scorer).__module__])["eval"] = ast.literal_eval
    for answer in readings:
        if _may_be_right(name, entry, answer):
            with suppress(Exception):  # Some scorers raise on an answer that they cannot read.
                scores.append(float(scorer.score_answer(answer, entry)))
    return max(scores)


if __name__ == "__main__":
    _serve()
