"""Hashes: seeds that depend on what is drawn and not on the order, and fingerprints."""

import hashlib
import json
from pathlib import Path
from typing import Any

from nsr.core.values.errors import NsrError


def derive_seed(seed: int, purpose: str, *path: int | str) -> int:
    """Make a seed for one use. Unlike ``seed + index``, neighbouring seeds share no stream.

    Args:
        seed: The run's seed.
        purpose: What the randomness is for, such as ``"generate"``.
        *path: What tells this use from others of that purpose: an item, a draw, a step.

    Returns:
        A 63-bit hash of the arguments.

    Examples:
        >>> nsr.derive_seed(0, "batch", 1) == nsr.derive_seed(1, "batch", 0)
        False
    """
    key = json.dumps([seed, purpose, *path]).encode()
    return int.from_bytes(hashlib.blake2b(key, digest_size=8).digest()) >> 1


def file_hash(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"
    except OSError as error:
        raise NsrError(f"cannot read {path}: {error.strerror}") from error


def fingerprint(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]
