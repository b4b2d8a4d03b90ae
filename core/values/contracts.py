"""The strings that nsr and its plugins agree on. They are stored, so they never change."""

from typing import Final

CHECKPOINT_OPTION: Final = "checkpoint"
"""The option through which a ``Trainable`` solver loads what it has trained."""

VOCABULARY_REFUSAL: Final = "vocabulary"
"""The ``Refusal.code`` for unknown tokens. ``ast-recursive`` then splits the problem into cases."""

REJECTED_FAILURE: Final = "rejected"
"""The ``Failure.code`` for an answer that a strategy has checked and withheld."""

HEIGHT_DETAIL: Final = "height"
"""The measure in ``Task.describe`` that is compared with a solver's ``trusted_height``."""

LENGTH_DETAIL: Final = "length"
"""The measure in ``Task.describe``, and the task's option, that counts a sequence's symbols."""

TOKEN_ACCURACY_DETAIL: Final = "token_accuracy"
"""The detail with the share, from 0 to 1, of the reference's tokens that the answer has right."""

TERMINATOR: Final = "[END]"
"""The last of ``Task.scored_tokens``, where the end of an answer counts as a token."""

CRITERION_DETAIL: Final = "criterion"
"""The detail that names the rule by which an answer was graded, where a task has several."""

SHORTEST_DETAIL: Final = "shortest"
"""The detail that says whether an answer is as short as the reference, and the criterion that
asks for this. Under any other, tables also give the share of such answers."""

STOP_DETAIL: Final = "stop"
"""The detail that says why a reply ended. If it is ``"end"``, regrading reads the reply again."""

BEYOND_TRAINING_MARK: Final = "beyond-training"
"""The mark of an answer to a problem that is larger than any the solver was trained on."""

SEEN_IN_TRAINING_MARK: Final = "seen-in-training"
"""The mark of an answer to a problem that was in the solver's training data."""
