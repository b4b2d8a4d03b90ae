import math
from collections import Counter
from random import Random

import pytest
import torch

from nsr.plugins.neural import Cache
from nsr.plugins.neural.decoding import Passes, Prompt, complete, next_logits
from nsr.plugins.neural.models import transformer as attention
from nsr.plugins.neural.models.transformer import (
    Decoder,
    TransformerShape,
    TransformerTrainingOptions,
)

SCHEMES = ["learned", "none", "rotary", "alibi", "randomized"]


def decoder(positions="learned", layers=2):
    torch.manual_seed(0)
    shape = TransformerShape(layers=layers, heads=2, width=16, context=20, positions=positions)
    return Decoder(shape, 7).requires_grad_(False).eval()


@pytest.mark.parametrize("positions", SCHEMES)
def test_a_position_sees_only_the_past_and_the_cache_changes_nothing(positions):
    model, tokens, cache = decoder(positions), torch.tensor([[1, 4, 5, 6, 2, 4]]), Cache(6)
    pieces = [next_logits(model, part, cache) for part in tokens.split([4, 1, 1], dim=1)]
    torch.testing.assert_close(torch.cat(pieces), model(tokens)[0, 3:])


@pytest.mark.parametrize("positions", SCHEMES)
def test_rows_that_begin_alike_get_their_own_logits(positions):
    middle = torch.randint(4, 6, (40, 4), generator=torch.Generator().manual_seed(0))
    rows = [[1, *each, 2, 4] for each in middle.tolist()]
    model, tokens, cache = decoder(positions), torch.tensor(sorted(rows) + rows), Cache(7)
    pieces = [next_logits(model, part, cache) for part in tokens.split([5, 1, 1], dim=1)]
    torch.testing.assert_close(torch.stack(pieces, 1), model(tokens)[:, 4:])


@pytest.mark.parametrize("length", [1, 15, 16, 17])
def test_solving_and_training_see_the_same_logits(length):
    model, tokens = decoder("learned"), torch.arange(2 * length).view(2, -1) % 3 + 4
    solving = model(tokens)
    torch.testing.assert_close(solving, model.requires_grad_()(tokens))


@pytest.mark.parametrize("positions", SCHEMES)
def test_padding_changes_nothing(positions):
    model = decoder(positions)
    padded = model(torch.tensor([[1, 4, 2, 5, 3, 0, 0]]))[:, :4]
    torch.testing.assert_close(padded, model(torch.tensor([[1, 4, 2, 5]])))


@pytest.mark.parametrize("positions", SCHEMES)
def test_one_layer_knows_the_order_only_with_positions(positions):
    first, second = decoder(positions, 1)(torch.tensor([[1, 4, 5, 6, 2], [1, 6, 5, 4, 2]]))[:, -1]
    assert torch.allclose(first, second, atol=1e-5) == (positions == "none")


def test_rotation_is_multiplication_by_a_complex_number():
    x = torch.randn(1, 1, 9, 4, generator=torch.Generator().manual_seed(0))
    turned = attention.rotate(x, attention.rotation(torch.arange(9)[None], 4))
    angles = torch.arange(9)[:, None] * torch.tensor([1, 10_000**-0.5])
    expected = torch.complex(*x.chunk(2, -1)) * torch.exp(1j * angles)
    torch.testing.assert_close(torch.complex(*turned.chunk(2, -1)), expected)


@pytest.mark.parametrize("block", [3, 256])
def test_alibi_weighs_tokens_down_by_their_distance(monkeypatch, block):
    monkeypatch.setattr(attention, "_QUERY_BLOCK", block)
    slopes = attention.alibi_slopes(8)
    assert slopes.tolist() == [2.0**-n for n in range(1, 9)]
    zeros, places = torch.zeros(1, 8, 7, 7), torch.eye(7).expand(1, 8, 7, 7)
    weights = attention.attend(zeros, zeros, places, slopes, whole=True)[0, 0, 4]
    raw = [math.exp(-0.5 * (4 - place)) for place in range(5)] + [0, 0]
    assert weights.tolist() == pytest.approx([each / sum(raw) for each in raw])


def test_randomized_positions_increase_and_cover_their_range():
    draws = torch.rand(500, 8, generator=torch.Generator().manual_seed(0))
    positions = attention.spread_positions(draws, torch.full((500,), 5), 30)[:, :5]
    assert (positions.diff() > 0).all()
    assert set(positions.flatten().tolist()) == set(range(30))


def test_randomized_positions_vary_only_in_training():
    model, tokens = decoder("randomized"), torch.tensor([[1, 4, 5, 6, 2]])
    assert model(tokens).equal(model(tokens))
    assert not model.train()(tokens).equal(model(tokens))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("positions", ["rotary", "alibi"])
def test_a_block_compiles_whole_under_dynamic_shapes(positions):
    block = decoder(positions).blocks[0]
    compiled = torch.compile(block, dynamic=True, fullgraph=True, backend="eager")
    for length in (5, 9):
        x, turn = torch.randn(3, length, 16), attention.rotation(torch.arange(length)[None], 8)
        turn = turn if positions == "rotary" else None
        torch.testing.assert_close(compiled(x, turn, None), block(x, turn, None))


def test_no_pass_has_more_rows_than_fused_attention_takes():
    passes = Passes(torch.nn.Linear(1, 1))
    passes.tokens = 2**25 // 16
    assert passes.rows(3) == 65_535


def test_sampling_follows_the_softmax_at_the_temperature():
    model, prompt = decoder(), [1, 4, 2]
    expected = (model(torch.tensor([prompt]))[0, -1] / 0.5).softmax(0).tolist()
    drawn = complete(model, [Prompt(prompt, 1, 1)] * 4000, 0.5, Random)
    counts = Counter(each.tokens[0] for each in drawn)
    assert [counts[token] / 4000 for token in range(7)] == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("positions", ["learned", "randomized"])
def test_a_sample_does_not_depend_on_its_batch(positions):
    def write(numbers):
        prompts = [[1, *[4 + n % 3] * (n % 4), 2] for n in numbers]
        drawn = complete(
            model,
            [Prompt(each, 4, 4) for each in prompts],
            1.0,
            lambda index: Random(numbers[index]),
        )
        return [each.tokens for each in drawn]

    model = decoder(positions)
    assert write(range(30)) == [write([n])[0] for n in range(30)]


@pytest.mark.parametrize("temperature", [0.05, 0.3])
def test_draws_of_one_prompt_share_a_pass_and_stay_what_they_are_alone(temperature):
    model, rows = decoder(), []
    prompts = [[1, 4 + n % 3, 2] for n in range(90)]
    alone = [
        complete(model, [Prompt(prompt, 3, 3)], temperature, lambda _, n=n: Random(n))[0]
        for n, prompt in enumerate(prompts)
    ]
    model.tokens.register_forward_hook(lambda _, given, __: rows.append(given[0].shape))
    together = complete(model, [Prompt(each, 3, 3) for each in prompts], temperature, Random)
    assert [each.tokens for each in together] == [each.tokens for each in alone]
    margins = [each.margin for each in alone]
    assert [each.margin for each in together] == pytest.approx(margins, abs=1e-5)
    strayed = sum(margin < 0 for margin in margins)
    assert 0 < strayed < 90
    assert sum(count for count, length in rows if length == 3) == 3 + strayed


def test_the_paper_preset_is_the_papers_and_options_override_it():
    recipe = TransformerTrainingOptions(preset="paper", batch=4)
    assert (recipe.layers, recipe.heads, recipe.width, recipe.context) == (8, 8, 1024, 1024)
    assert (recipe.batch, recipe.data) == (4, "generated")
    assert TransformerTrainingOptions(preset="paper").batch == 8192
