"""The messages of a call, and the worked examples for a prompt or for fine-tuning."""

import itertools
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random
from typing import Any

from pydantic import ValidationError

import nsr

Messages = list[dict[str, str]]

_DRAWS_PER_SHOT = 50


def worked_reply(task: Any, problem: Any) -> str:
    steps = _steps(task, problem) if isinstance(task, nsr.Decomposable) else ()
    answer = task.write_answer(problem, task.reference(problem))
    return "\n".join([*steps, f"<answer>{answer}</answer>"])


def _steps(task: Any, problem: Any) -> Iterator[str]:
    """Answer each operation from the leaves up, with its operands' answers in their place."""
    tree = task.to_tree(problem)
    operands: list[nsr.Tree] = []
    for label, arity in zip(tree.labels, tree.arities, strict=True):
        first = len(operands) - arity
        operands[first:] = [nsr.Tree.node(label, *operands[first:])]
        if arity:
            answer = task.reference(part := task.from_tree(operands[-1]))
            operands[-1] = task.answer_tree(answer)
            yield f"{part} = {task.write_answer(part, answer)}"


def correct_replies(
    source: Path, select: str | None, parser: nsr.Parser[Any]
) -> Iterator[tuple[Any, str]]:
    """Give the problem and the reply of each correct record that one first reply answered."""
    field, _, wanted = (part.strip() for part in (select or "").partition("="))
    for record in nsr.read_records(source) if source.is_dir() else _read_lines(source):
        fields = record.to_dict()
        is_direct = fields.get("stop") == "end" and record.reply and not fields.get("rounds")
        is_selected = not select or str(fields.get(field)).lower() == wanted.lower()
        if record.status == "correct" and is_direct and is_selected:
            if record.task != parser.task.name:
                raise nsr.NsrError(f"{source} has records of the task {record.task}")
            yield parser.parse(record.input), str(record.reply)


def _read_lines(path: Path) -> Iterable[nsr.Record]:
    """Read what ``--json`` printed. A run's own file may hold a problem twice; the last counts."""
    records = {}
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeDecodeError) as error:
        raise nsr.NsrError(f"cannot read {path} as UTF-8 text: {error}") from error
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                record = nsr.Record.from_dict(fields := json.loads(line))
                records[record.id if "cell" in fields else number] = record
        except (ValueError, TypeError, AttributeError) as error:
            raise nsr.NsrError(f"{path}:{number}: this is not one of nsr's records") from error
    return records.values()


class Prompter:
    def __init__(self, task: Any, system: str | None, shots: int, depth: int | None) -> None:
        self._task, self._system, self._shots = task, system, shots
        self._source = task if depth is None or not shots else _at_depth(task, depth)
        self._examples: dict[int, dict[str, str]] = {}

    def messages(self, request: nsr.Request, template: str | None) -> Messages:
        prompt = nsr.write_prompt(self._task, request.problem, template)
        turns = [("system", self._system)] if self._system else []
        others = (each for each in self._drawn(request.seed, template).items() if each[0] != prompt)
        for asked, reply in itertools.islice(others, self._shots):
            turns += [("user", asked), ("assistant", reply)]
        turns += [("user", prompt), *((turn.role, turn.text) for turn in request.turns)]
        return [{"role": role, "content": text} for role, text in turns]

    def _drawn(self, seed: int, template: str | None) -> dict[str, str]:
        """Give replies by prompt, with one to spare for a problem that is among them."""
        if self._shots and seed not in self._examples:
            found: dict[str, str] = {}
            for problem in itertools.islice(self._problems(seed), _DRAWS_PER_SHOT * self._shots):
                prompt = nsr.write_prompt(self._task, problem, template)
                found[prompt] = worked_reply(self._task, problem)
                if len(found) > self._shots:
                    break
            else:
                raise nsr.NsrError(f"too few problems differ for {self._shots} worked examples")
            self._examples[seed] = found
        return self._examples.get(seed, {})

    def _problems(self, seed: int) -> Iterator[Any]:
        """The problems of a run come from another stream or, under a split, the other part."""
        source = self._source
        is_split = isinstance(source, nsr.Partitioned) and source.problem_count() is not None
        training = source.training_problems() if is_split else ()
        for number in itertools.count():
            rng = Random(nsr.derive_seed(seed, "worked-example", number))
            yield rng.choice(training) if training else source.generate(rng)


def _at_depth(task: Any, depth: int) -> Any:
    if "depth" not in task.Options.model_fields:
        raise nsr.NsrError(f"the task {task.name} has no option depth, so leave shot_depth unset")
    given = {key: getattr(task.options, key) for key in task.options.model_fields_set}
    # A task that draws by length or by depth takes only one of them.
    given = {key: value for key, value in given.items() if key != "length"} | {"depth": depth}
    try:
        return type(task)(task.Options(**given))
    except ValidationError as error:
        raise nsr.NsrError(f"shot_depth: {error.errors()[0]['msg']}") from None
