"""The types that signatures share."""

import os
from typing import Any

from typing_extensions import TypeVar

Problem = TypeVar("Problem", default=Any)
Answer = TypeVar("Answer", default=Any)

FilePath = str | os.PathLike[str]
