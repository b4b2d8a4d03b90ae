"""Fuzz a reader with atheris (pip install atheris). A crash, a hang or a misread stops it.

Usage: python benchmarks/fuzz.py boolean|syllogism|replies [-max_total_time=600] [libFuzzer flags]
"""

import logging
import sys

import atheris

with atheris.instrument_imports(include=["nsr"]):
    import nsr

    BOOLEAN, SYLLOGISM = nsr.compose("boolean"), nsr.compose("syllogism")

# Coverage cannot see into a regular expression, so bytes from 128 stand for the words that matter.
WORDS = {
    "boolean": r"true false not and or xor is -> <-> ¬ ∧ ∨ ⊕ ⊤ ₁ é \neg \land \lor \text{ "
    r"\overline{ \left( \right) \boxed{ \mathit{ \_ _{ ^{ \( \) A x_1 && ||",
    "syllogism": "All No Some Every Not all are is not a the of and so Therefore Conclusion: |- "
    "cats cat pets men man non-cats Aab Ex1x2 A( Iab, 1. 2) é İ • # ?",
    "replies": r"<answer> </answer> <think> </think> Answer: answer is Simplified: \boxed{ ``` ** "
    r"\text{ \[ \] &amp; ≡ true A B premises none follows All No cats pets are and because 1 2-3 ٣",
}
QUESTIONS = [
    (BOOLEAN.task, BOOLEAN.parser.parse("A & (B | x_1)")),
    (SYLLOGISM.task, SYLLOGISM.parser.parse("All cats are pets. No pets are x. So Eab")),
]


def check_parser(pipeline: nsr.Pipeline, text: str) -> None:
    try:
        problem = pipeline.parser.parse(text)
    except nsr.ParseError:
        return
    again = pipeline.parser.parse(pipeline.parser.format(problem))
    if pipeline is BOOLEAN:
        assert again == problem
    else:
        assert (again.premises, again.hypothesis) == (problem.premises, problem.hypothesis)


def check_reply(text: str) -> None:
    for task, problem in QUESTIONS:
        if (answer := nsr.read_reply(task, problem, text).answer) is not None:
            task.load_answer(task.dump_answer(answer))
            task.grade(problem, answer)


def main() -> None:
    name = sys.argv.pop(1)
    words = [form for word in WORDS[name].split() for form in (word, f"{word} ")]
    logging.disable()

    def test(data: bytes) -> None:
        text = "".join(chr(b) if b < 128 else words[(b - 128) % len(words)] for b in data)
        try:
            if name == "replies":
                check_reply(text)
            else:
                check_parser(BOOLEAN if name == "boolean" else SYLLOGISM, text)
        except Exception:
            print(f"input: {text!r}", file=sys.stderr)
            raise

    atheris.Setup([*sys.argv, "-timeout=20"], test)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
