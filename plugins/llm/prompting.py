"""The messages of a call, and the worked examples for a prompt or for fine-tuning."""

import itertools
import json
import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random
from typing import Any

from pydantic import ValidationError

import nsr

log = logging.getLogger(__name__)

Messages = list[dict[str, str]]

_DRAWS_PER_SHOT = 50

_ASKS, _ANSWERS, _CLOSING = "Question:", "Answer:", "</answer>"
_BLANK_LINES = re.compile(r"\n\s*\n")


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


def document(messages: Messages) -> str:
    """Write a conversation as one text, which a base model goes on with."""
    leads = {"system": "", "user": f"{_ASKS} ", "assistant": _ANSWERS}
    parts = (
        leads[each["role"]]
        + (continuation(each["content"]) if each["role"] == "assistant" else each["content"])
        + ("\n" if each["role"] == "user" else "\n\n")
        for each in messages
    )
    return "".join(parts) + _ANSWERS


def continuation(reply: str) -> str:
    """Write a reply as a document has it, where a blank line would end it."""
    return " " + _BLANK_LINES.sub("\n", reply.strip().removeprefix(_ANSWERS).strip())


def completion_stops(own: tuple[str, ...]) -> tuple[str, ...]:
    """A base model does not end its turn. A server takes at most four stops."""
    return (*(own or ("\n\n", f"\n{_ASKS}")), _CLOSING)[:4]


def completed(task: Any, text: str) -> str:
    """Put back what the prompt and the stop took off a base model's reply."""
    if "<answer>" in text:
        return text if _CLOSING in text else text + _CLOSING
    # Where the examples show steps, the first line is no answer.
    return text if isinstance(task, nsr.Decomposable) else _ANSWERS + text


class Prompter:
    """With ``may_lack``, there are as many worked examples as the task has, up to ``shots``."""

    def __init__(
        self,
        task: Any,
        system: str | None = None,
        shots: int = 0,
        depth: int | None = None,
        *,
        is_completion: bool = False,
        may_lack: bool = False,
    ) -> None:
        self._task, self._system, self._shots = task, system, shots
        self._is_completion, self._may_lack = is_completion, may_lack
        self._source = task if depth is None or not shots else _at_depth(task, depth)
        self._examples: dict[int, dict[str, str]] = {}

    def messages(self, request: nsr.Request, template: str | None) -> Messages:
        system = [self._system] if self._system else []
        if self._is_completion:  # A base model's context is short, so it gets the rules once.
            paragraphs = _BLANK_LINES.split(template or self._task.prompt_template())
            fields = [f"{{{name}}}" for name in self._task.prompt_fields(request.problem)]
            posing = [each for each in paragraphs if any(field in each for field in fields)]
            system += [each.strip() for each in paragraphs if each not in posing]
            template = "\n".join(posing)
        prompt = nsr.write_prompt(self._task, request.problem, template)
        turns = [("system", "\n\n".join(system))] if system else []
        others = (each for each in self._drawn(request.seed, template).items() if each[0] != prompt)
        for asked, reply in itertools.islice(others, self._shots):
            turns += [("user", asked), ("assistant", reply)]
        turns += [("user", prompt), *((turn.role, turn.text) for turn in request.turns)]
        return [{"role": role, "content": text} for role, text in turns]

    def _drawn(self, seed: int, template: str | None) -> dict[str, str]:
        """Give replies by prompt, with one to spare for a problem that is among them."""
        if self._shots and seed not in self._examples:
            found: dict[str, str] = {}
            cause = "too few problems differ"
            try:
                for each in itertools.islice(self._problems(seed), _DRAWS_PER_SHOT * self._shots):
                    prompt = nsr.write_prompt(self._task, each, template)
                    found[prompt] = worked_reply(self._task, each)
                    if len(found) > self._shots:
                        break
            except nsr.LimitError as error:
                cause = str(error)
            if len(found) < self._shots and not self._may_lack:
                raise nsr.NsrError(f"cannot show {self._shots} worked examples: {cause}")
            if not found:
                log.warning("a base model needs worked examples, and gets none: %s", cause)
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
