"""The symbolic value of a formula, for labels and grading. No solver imports this."""

from collections.abc import Iterable

from nsr.plugins.boolean.formula import AND, NOT, OR, TRUE


def evaluate(postfix: Iterable[str]) -> bool:
    values: list[bool] = []
    for label in postfix:
        if label == AND:
            right = values.pop()
            values[-1] &= right
        elif label == OR:
            right = values.pop()
            values[-1] |= right
        elif label == NOT:
            values[-1] = not values[-1]
        else:
            values.append(label == TRUE)
    return values[0]
