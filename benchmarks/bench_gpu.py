"""Training the paper-size Boolean transformer: nsr beside plain float32 eager PyTorch.

It needs a CUDA device. With --rehearse it runs a tiny model on the CPU, to check the script alone.
"""

import sys
import tempfile
import time
from pathlib import Path

import torch
from harness import describe_machine, meets
from torch import Tensor, nn

import nsr
from nsr.plugins.neural import EQUALS, PAD, Encoding, TransformerSolver
from nsr.plugins.neural.data import Examples, prepare_examples
from nsr.plugins.neural.models.transformer import TransformerTrainingOptions

WARM_UP, STEPS, PLAIN_ROWS = 3, 8, 1024
TASK = {"boolean.depth": 3}
TINY = {"layers": 2, "width": 32, "batch": 64, "examples": 200, "device": "cpu"}


class Plain(nn.Module):
    def __init__(self, recipe: TransformerTrainingOptions, tokens: int) -> None:
        super().__init__()
        width = recipe.width
        self.tokens, self.positions = nn.Embedding(tokens, width), nn.Embedding(1024, width)
        layer = nn.TransformerEncoderLayer(
            width, recipe.heads, 4 * width, dropout=0, batch_first=True, norm_first=True
        )
        self.blocks = nn.TransformerEncoder(layer, recipe.layers, enable_nested_tensor=False)
        self.head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, tokens))

    def forward(self, tokens: Tensor) -> Tensor:
        length = tokens.shape[1]
        mask = nn.Transformer.generate_square_subsequent_mask(length, device=tokens.device)
        x = self.tokens(tokens) + self.positions.weight[:length]
        return self.head(self.blocks(x, mask, is_causal=True))


def plain_steps(recipe: TransformerTrainingOptions, examples: Examples) -> list[float]:
    model = Plain(recipe, len(examples.config.vocabulary)).to(recipe.device)
    optimizer, data = (
        torch.optim.AdamW(model.parameters()),
        examples.training.long().to(recipe.device),
    )
    ends = []
    for _ in range(WARM_UP + STEPS):
        optimizer.zero_grad()
        for rows in data[torch.randint(len(data), (recipe.batch,))].split(PLAIN_ROWS):
            answers = ((rows[:, :-1] == EQUALS).cumsum(1) > 0) & (rows[:, 1:] != PAD)
            loss = nn.functional.cross_entropy(model(rows[:, :-1])[answers], rows[:, 1:][answers])
            loss.backward()
        optimizer.step()
        loss.item()  # Waits for the device.
        ends.append(time.perf_counter())
    return ends


def nsr_steps(settings: dict[str, object], out: Path) -> list[float]:
    ends: list[float] = []
    nsr.train(
        "boolean",
        "transformer",
        out,
        steps=WARM_UP + STEPS + 1,  # The last step also saves, so it is not timed.
        options=TASK | {f"transformer.{key}": value for key, value in settings.items()},
        on_progress=lambda *_: ends.append(time.perf_counter()),
    )
    return ends[:-1]


def main() -> int:
    rehearse = "--rehearse" in sys.argv
    if not (rehearse or torch.cuda.is_available()):
        print("skipped: there is no CUDA device")
        return 0
    settings = {"preset": "paper", "examples": 20_000, "device": "cuda", "save_seconds": 3600}
    settings |= TINY if rehearse else {}
    recipe = TransformerTrainingOptions.model_validate(settings)
    print(describe_machine() if rehearse else torch.cuda.get_device_name())
    with tempfile.TemporaryDirectory() as folder:
        job = nsr.TrainingJob(out=Path(folder, "out"))
        task = nsr.compose("boolean", options=TASK).task
        problems = TransformerSolver.training_problems(task, recipe, job)
        examples = prepare_examples(problems, Encoding(task), recipe, job.seed, "transformer")
        tokens = STEPS * recipe.batch * float((examples.training != PAD).sum(1).float().mean())
        runs = (plain_steps(recipe, examples), nsr_steps(settings, job.out))
    peer, ours = (tokens / (ends[-1] - ends[WARM_UP - 1]) for ends in runs)
    label = f"{ours:,.0f} against {peer:,.0f} tokens a second"
    return 0 if meets(label, ours / peer, 0 if rehearse else 5) else 1


if __name__ == "__main__":
    sys.exit(main())
