"""A local model: loading it, identifying its weights, and writing replies in a batch."""

import hashlib
import warnings
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import torch
from pydantic import BaseModel, PositiveInt
from torch import Tensor, nn

import nsr
from nsr.plugins.llm.cache import Reply
from nsr.plugins.llm.solver import missing_extra
from nsr.plugins.neural.decoding import sample

# What decides a reply: the weights, their configuration, the tokenizer and the chat template.
_SUFFIXES = (".safetensors", ".json", ".jinja", ".model", ".txt")

ARCHITECTURE = "lora"
DEFAULT_MODEL = "Qwen/Qwen3-0.6B"
COMPLETION_HELP = "Plain text in place of a chat. Unset: if the model has no chat template"
MODEL_HELP = f"A name on the Hugging Face hub, or a folder. Unset: {DEFAULT_MODEL}"
_USUAL_THINKING_TEMPERATURE = 0.6


def identify(name: str) -> dict[str, str]:
    """Give a folder's hash or a hub model's commit, by its name. Loading explains any fault."""
    try:
        folder = Path(name).expanduser()
        return {name: _hash(folder) if folder.is_dir() else commit(name)}
    except (OSError, ValueError, ImportError):
        return {}


def _hash(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(each for each in folder.iterdir() if each.suffix in _SUFFIXES):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return f"sha256:{digest.hexdigest()}"


def commit(name: str) -> str:
    from transformers.utils import cached_file

    # The hub's cache keeps each revision's files in snapshots/COMMIT.
    return Path(str(cached_file(name, "config.json"))).parent.name


class Sampling(NamedTuple):
    temperature: float
    top_k: int | None = None
    top_p: float | None = None


class AdapterConfig(BaseModel):
    """The ``config`` of a fine-tuned checkpoint."""

    model: str
    rank: PositiveInt
    template: str | None
    """The prompt that it was trained with, if that was not the task's own."""
    trained_height: int | None
    shapes: dict[str, list[PositiveInt]]
    """Of the weights, by their names in the model."""


class CompletionConfig(AdapterConfig):
    """The same, with whether it was trained on plain text. A chat model's checkpoint lacks that."""

    completion: bool = False


class Adapter(nn.Module):
    """The few weights that fine-tuning changes, which are all that its checkpoint holds."""

    def __init__(self, weights: list[nn.Parameter]) -> None:
        super().__init__()
        self.weights = nn.ParameterList(weights)

    @classmethod
    def blank(cls, config: AdapterConfig) -> "Adapter":
        return cls([nn.Parameter(torch.empty(shape)) for shape in config.shapes.values()])


class LocalModel:
    def __init__(
        self, name: str, completion: bool | None, dtype: torch.dtype = torch.float32
    ) -> None:
        """Casting the model afterwards would also round its rotary frequencies."""
        try:
            import transformers
        except ImportError as error:
            raise missing_extra("huggingface", error) from error
        transformers.logging.disable_progress_bar()
        self.name = source = name
        if (folder := Path(name).expanduser()).is_dir():
            self.name = source = str(folder.resolve())
        # No code from the model's repository is run, and no pickle is read.
        try:
            self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(
                source, trust_remote_code=False
            )
            self.network: Any = transformers.AutoModelForCausalLM.from_pretrained(
                source, dtype=dtype, use_safetensors=True, trust_remote_code=False
            )
        except (OSError, ValueError) as error:
            cause = nsr.shorten(" ".join(str(error).split()), 200)
            raise nsr.NsrError(
                f"cannot load {name} ({cause}); set huggingface.model to a hub name or a folder"
            ) from error
        if completion is False and not self.tokenizer.chat_template:
            raise nsr.NsrError(f"{name} has no chat template; leave huggingface.completion unset")
        self.is_completion = completion or not self.tokenizer.chat_template
        advised = self.network.generation_config
        self.advice = Sampling(
            advised.temperature or _USUAL_THINKING_TEMPERATURE, advised.top_k, advised.top_p
        )
        """How its makers say to sample it while it thinks."""
        ends = advised.eos_token_id
        self.ends = {*(ends if isinstance(ends, list) else [ends]), self.tokenizer.eos_token_id} - {
            None
        }
        # The model's own settings would sample, or penalize repetition, behind our options' back.
        self.network.generation_config = transformers.GenerationConfig(
            eos_token_id=sorted(self.ends), pad_token_id=min(self.ends)
        )
        text_config = self.network.config.get_text_config()
        self.context: int = getattr(text_config, "max_position_embeddings", 2**31)

    @property
    def revision(self) -> Any:
        """What changes when the weights under this name do."""
        if not (folder := Path(self.name)).is_dir():
            return commit(self.name)
        files = sorted(each for each in folder.iterdir() if each.is_file())
        return [(each.name, each.stat().st_size, each.stat().st_mtime_ns) for each in files]

    def encode(self, messages: list[dict[str, str]], thinking: bool) -> list[int]:
        if self.is_completion:  # A model needs its start token, but must not see an end.
            tokens = list(self.tokenizer.encode(messages[0]["content"], verbose=False))
            return tokens[:-1] if tokens[-1] in self.ends else tokens
        text = self.tokenizer.apply_chat_template(
            messages, tokenize=False, add_generation_prompt=True, enable_thinking=thinking
        )
        return self.tokens(text)

    def tokens(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False, verbose=False))

    def add_adapter(self, rank: int) -> dict[str, nn.Parameter]:
        """Freeze the model, give every linear layer a low-rank change, and return those weights."""
        try:
            import peft
        except ImportError as error:
            raise missing_extra("huggingface", error) from error
        config = peft.LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "fan_in_fan_out")  # peft sets it for GPT-2's layers.
            self.network = peft.get_peft_model(self.network, config)
        return {name: each for name, each in self.network.named_parameters() if each.requires_grad}

    def narrow_frozen_weights(self) -> None:
        """Store them in bfloat16, or autocast would convert them again for every example."""
        for layer in self.network.modules():
            if isinstance(layer, nn.Linear) and not layer.weight.requires_grad:
                layer.bfloat16()
            if hasattr(layer, "cast_input_dtype_enabled"):
                layer.cast_input_dtype_enabled = False

    def apply(self, adapter: Adapter, config: AdapterConfig) -> None:
        own = self.add_adapter(config.rank)
        if {name: list(each.shape) for name, each in own.items()} != config.shapes:
            raise nsr.NsrError(f"the checkpoint was trained on {config.model}, not on {self.name}")
        for name, trained in zip(config.shapes, adapter.weights, strict=True):
            own[name].data = trained.data
        self.network = self.network.merge_and_unload()


@torch.inference_mode()
def generate(
    model: LocalModel,
    prompts: Sequence[list[int]],
    limit: int,
    sampling: Sampling,
    rngs: Sequence[Random],
    stops: Sequence[str],
) -> list[Reply]:
    from transformers import TopKLogitsWarper, TopPLogitsWarper

    def draw(tokens: Tensor, logits: Tensor) -> Tensor:
        """Leave one token to take. transformers would sample the batch from one generator."""
        kept = logits / sampling.temperature
        if sampling.top_k:
            kept = TopKLogitsWarper(sampling.top_k)(tokens, kept)
        if sampling.top_p:
            kept = TopPLogitsWarper(sampling.top_p)(tokens, kept)
        allowed = logits.masked_fill(kept.isneginf(), -torch.inf)
        chosen = sample(allowed.float().cpu(), sampling.temperature, rngs).to(logits.device)
        return torch.full_like(logits, -torch.inf).scatter(1, chosen, 0)

    def has_stopped(tokens: Tensor, *_: object, **__: object) -> Tensor:
        """transformers' own ``stop_strings`` fails on some tokenizers."""
        start = max(longest, tokens.shape[1] - max(len(stop.encode()) for stop in stops) - 1)
        tails = map(model.tokenizer.decode, tokens[:, start:].tolist())
        return torch.tensor([any(s in tail for s in stops) for tail in tails], device=tokens.device)

    torch_device, longest = model.network.device, max(map(len, prompts))
    padding = [[0] * (longest - len(each)) for each in prompts]
    rows = [(pad + each, pad + [1] * len(each)) for pad, each in zip(padding, prompts, strict=True)]
    tokens, mask = torch.tensor(rows, device=torch_device).unbind(1)
    output = model.network.generate(
        tokens,
        attention_mask=mask,
        max_new_tokens=limit,
        logits_processor=[draw] if sampling.temperature else None,
        stopping_criteria=[has_stopped] if stops else None,
    )
    written = output[:, longest:].tolist()
    return [_reply(model, *each, stops) for each in zip(prompts, written, strict=True)]


def _reply(model: LocalModel, prompt: list[int], written: list[int], stops: Sequence[str]) -> Reply:
    length = next((n for n, token in enumerate(written) if token in model.ends), len(written))
    text = model.tokenizer.decode(written[:length])
    if found := [text.index(stop) for stop in stops if stop in text]:
        return Reply(text[: min(found)], "end", len(prompt), length)
    has_ended = length < len(written)
    return Reply(text, "end" if has_ended else "length", len(prompt), length + has_ended)
