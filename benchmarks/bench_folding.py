"""A training step of the syllogism paper's networks: the base's part computed once, or naively."""

import sys
from collections.abc import Callable
from functools import partial

import torch
from harness import describe_machine, meets, timed
from torch import Tensor, nn

from nsr.plugins.syllogism.solvers.networks.models import Cnn, Config, Encoder, Mlp, Rnn, build_mlp

BATCH, PREMISES, TOKENS = 20, 78, 70
NETWORKS = {  # The folded network, the naive one, their width, and the target.
    "mlp": (build_mlp, Mlp, 2500, 10),
    "cnn": (Cnn, Cnn, 512, 4),
    "rnn": (Rnn, Rnn, 250, 1),
    "transformer": (Encoder, Encoder, 250, 1),
}


def seconds_a_step(model: nn.Module, logits: Callable[[], Tensor]) -> float:
    optimizer = torch.optim.Adam(model.parameters(), fused=True)
    labels = torch.rand(BATCH, PREMISES).round()

    def step() -> None:
        optimizer.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(logits(), labels).backward()
        optimizer.step()

    return sorted(timed(step)[1] for _ in range(31))[15]


def main() -> int:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    print(f"{describe_machine()}; one thread, batch {BATCH}, fused Adam in both, median of 31")
    base, hypotheses = torch.randint(TOKENS, (PREMISES, 3)), torch.randint(TOKENS, (BATCH, 3))
    formulas = torch.cat([base.expand(BATCH, -1, -1), hypotheses[:, None]], 1)
    terms, met = list(map(str, range(TOKENS - 4))), []
    for name, (make_folded, make_naive, width, target) in NETWORKS.items():
        config = Config(terms=terms, premises=PREMISES, width=width, base=base.tolist())
        folded, naive = make_folded(config), make_naive(config)
        ours = seconds_a_step(folded, partial(folded, base, hypotheses))
        peer = seconds_a_step(naive, partial(naive.naive, formulas))
        met.append(
            meets(f"{name}, {1000 * ours:.1f} against {1000 * peer:.1f} ms", peer / ours, target)
        )
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
