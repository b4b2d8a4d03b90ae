"""Choosing where a network runs."""

import torch

from nsr import NsrError

DEVICE_HELP = "auto (cuda, then mps, then cpu), or a device such as cpu or cuda:1"


def choose_device(name: str = "auto") -> torch.device:
    counts = {
        "cuda": torch.cuda.device_count(),
        "mps": int(torch.backends.mps.is_available()),
        "cpu": 1,
    }
    present = [kind for kind, count in counts.items() if count]
    if name == "auto":
        return torch.device(present[0])
    kind, colon, index = name.partition(":")
    if kind not in present or (colon and not (index.isdecimal() and int(index) < counts[kind])):
        raise NsrError(f"there is no device '{name}' here; use auto or {' or '.join(present)}")
    return torch.device(kind, int(index)) if colon else torch.device(kind)
