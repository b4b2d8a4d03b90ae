"""What the graph network learns, and on which bases."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache, partial
from random import Random
from typing import Any

import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

import nsr
from nsr.plugins.neural import parallel
from nsr.plugins.neural.solver import TrainingOptions
from nsr.plugins.neural.trainer import Training, adamw
from nsr.plugins.syllogism.data.generator import generate_base
from nsr.plugins.syllogism.logic.base import Base
from nsr.plugins.syllogism.logic.inference import STAGES, Walks
from nsr.plugins.syllogism.logic.propositions import QUANTIFIERS, Proposition
from nsr.plugins.syllogism.solvers.gnn.network import ARCHITECTURE, Config, Gnn, Graph
from nsr.plugins.syllogism.solvers.selector import (
    Seen,
    TrainingExample,
    fingerprint,
    given_examples,
)

LARGEST_TREE = 17
"""In terms. No chain of A premises is longer."""

_NAMES = [f"x{number}" for number in range(4 * LARGEST_TREE)]
_CANDIDATES, _LABELLED_ANCHORS, _TERMS = 300, 5, 12
_LINKS, _CYCLES = 10, 2

_ANCHORS, _PROOFS, _BARE_PROOFS, _ROUNDS = 10, 48, 4, 48
_VERDICT_WEIGHT, _CHOICE_WEIGHT = 3, 10
_CHAIN_DROPOUT = 0.4
"""A premises are dropped less often, because a proof has many."""

_STEPS, _GRAPHS = 1000, 1
_GENERATED_STEPS, _GENERATED_GRAPHS = 2000, 4
_REWIRED, _REWIRED_GRAPHS = 0.75, 2


# The bases that the graph network trains on: generated ones, and a given one rewired.
#
# Half of the generated ones are like the paper's. The rest have no set shape, as a user's need not:
# their trees branch either way, and their other premises fall anywhere.


def draw_example(rng: Random) -> TrainingExample:
    """Draw a base, and label every hypothesis over a few of its terms."""
    base = Base(draw_premises(rng, like_the_papers=rng.random() < 0.5))
    terms = [*base.terms, "unmentioned"]
    claims = (
        Proposition(rng.choice(QUANTIFIERS), *rng.sample(terms, 2)) for _ in range(_CANDIDATES)
    )
    return TrainingExample.of(base, _over_a_few_terms(base, claims, terms, rng))


def rewired_example(
    example: TrainingExample, rng: Random, removed: Collection[int] = (), whole: bool = False
) -> TrainingExample:
    """Change a given base's shape, and label its own hypotheses afresh: some, unless ``whole``.

    A whole one also gains premises. Inferences of a ``removed`` type are left out.
    """
    premises = _rewired(example.premises, rng)
    base = Base(_uncontradicted(premises + _further(Base(premises), rng) if whole else premises))
    claims = list(example.labels)
    if not whole:
        claims = rng.sample(claims, min(_CANDIDATES, len(claims)))
        near = _over_a_few_terms(base, claims, list(base.terms), rng)
        claims = [each for each in near if each in example.labels] or claims
    labels = TrainingExample.of(base, claims).labels
    kept = {c: label for c, label in labels.items() if not (label and label.type in removed)}
    return TrainingExample(base.premises, kept) if kept else example


def _rewired(premises: Sequence[Proposition], rng: Random) -> list[Proposition]:
    """Turn some premises round, or move one end."""
    terms, share, changed = list(Base(premises).terms), rng.random(), []
    for quantifier, *ends in premises:
        if rng.random() < share:
            if rng.random() < 0.5:
                ends.reverse()
            elif (term := rng.choice(terms)) not in ends:
                ends[rng.randrange(2)] = term
        changed.append(Proposition(quantifier, *ends))
    return changed


def _further(base: Base, rng: Random) -> list[Proposition]:
    """Draw what the paper's bases lack: E and I premises near each other, and cycles."""
    pairs = [rng.sample(list(base.terms), 2) for _ in range(_CANDIDATES)]
    links = [Proposition(rng.choice("EEI"), *each) for each in pairs[: rng.randint(0, _LINKS)]]
    cycles = [Proposition("A", b, a) for a, b in pairs if base.walks.prove(Proposition("A", a, b))]
    return links + cycles[: rng.randint(0, _CYCLES)]


def _uncontradicted(premises: Sequence[Proposition]) -> list[Proposition]:
    contradicted = {claim for _, claim in Base(premises).contradicted}
    return [each for each in dict.fromkeys(premises) if each not in contradicted]


def _over_a_few_terms(
    base: Base, claims: Iterable[Proposition], terms: Sequence[str], rng: Random
) -> Iterable[Proposition]:
    """Most types are rare, so the terms come from one valid claim of each."""
    by_type = defaultdict(list)
    for claim in claims:
        if inference := base.walks.prove(claim):
            by_type[inference.type].append(claim)
    anchors = [rng.choice(alike) for alike in by_type.values()]
    chosen = [
        term
        for each in rng.sample(anchors, min(_LABELLED_ANCHORS, len(anchors)))
        for term in each[1:]
    ]
    chosen = list(dict.fromkeys(chosen + rng.sample(terms, len(terms))))[:_TERMS]
    return itertools.starmap(Proposition, itertools.product(QUANTIFIERS, chosen, chosen))


def draw_premises(rng: Random, like_the_papers: bool) -> list[Proposition]:
    return _like_the_papers(rng) if like_the_papers else _free(rng)


def _like_the_papers(rng: Random) -> list[Proposition]:
    trees = rng.randint(3, 4)
    terms = rng.randint(4 * trees, LARGEST_TREE * trees)
    others = rng.randint(6, max(6, terms // 3))
    return generate_base(rng, _NAMES[:terms], trees, terms - trees + others, forests=1)


def _free(rng: Random) -> list[Proposition]:
    names = iter(_NAMES)
    trees = [list(itertools.islice(names, rng.randint(1, 10))) for _ in range(rng.randint(2, 5))]
    premises = []
    for tree in trees:
        widening, straight = rng.choice((0, 1, rng.random())), rng.random()
        for number, term in enumerate(tree[1:], 1):
            earlier = tree[number - 1 if rng.random() < straight else rng.randrange(number)]
            ends = (earlier, term) if rng.random() < widening else (term, earlier)
            premises.append(Proposition("A", *ends))
    terms = list(itertools.chain(*trees))
    for _ in range(rng.randint(1, 3 + len(terms) // 4)):
        claim = Proposition(rng.choice("EIO"), *rng.sample(terms, 2))
        if rng.random() < 0.1 and len(tree := rng.choice(trees)) > 1:
            claim = Proposition("A", *rng.sample(tree, 2))  # A second route, or a cycle.
        if not Base(premises).walks.prove(claim.contradictory):
            premises.append(claim)
    return premises


class LabelledGraph:
    """An example as tensors."""

    def __init__(self, example: TrainingExample, torch_device: torch.device) -> None:
        self.graph = Graph(example.premises, list(example.labels), torch_device)
        inferences = example.labels.values()
        types = [each.type if each else 0 for each in inferences]
        counts = Counter(types)
        self.follows = torch.tensor(types, device=torch_device) > 0
        self.weights = torch.tensor([1 / counts[each] for each in types])
        """Drawn by these, every type is equally likely."""
        needed = torch.zeros(len(types), len(example.premises), dtype=torch.bool)
        cells = [(row, n - 1) for row, each in enumerate(inferences) if each for n in each.premises]
        needed[*torch.tensor(cells, dtype=torch.long).view(-1, 2).T] = True
        self.needed = needed.to(torch_device)
        self.has_rival = torch.tensor(list(_have_rivals(example)), device=torch_device)


def _have_rivals(example: TrainingExample) -> Iterator[bool]:
    """Say of each hypothesis whether it has a second minimal proof."""
    search = cache(Walks(enumerate(example.premises, 1)).search)
    for (quantifier, subject, predicate), inference in example.labels.items():
        start, end = STAGES[quantifier]
        without = partial(search, (start, subject))
        yield bool(inference and any((end, predicate) in without(n) for n in inference.premises))


class GraphObjective:
    def __init__(
        self,
        model: Gnn,
        draw: Callable[[Random], LabelledGraph],
        graphs: int,
        sparsity: float,
        dropout: float,
        bare: float,
        seed: int,
    ) -> None:
        self.state: dict[str, Tensor] = {}
        self._model, self._draw, self._graphs = model, draw, graphs
        self._sparsity, self._dropout, self._bare, self._seed = sparsity, dropout, bare, seed

    def losses(self, step: int) -> Iterator[Tensor]:
        for number in parallel.share(range(self._graphs)):
            seed = nsr.derive_seed(self._seed, "graph", step, number)
            loss = self._loss(self._draw(Random(seed)), torch.Generator().manual_seed(seed))
            # Few weights leave room for the logic, but not for one base's landmarks.
            yield (loss + self._sparsity * self._model.steps.abs().sum()) / self._graphs

    def _loss(self, labelled: LabelledGraph, generator: torch.Generator) -> Tensor:
        """Mark the terms of a few hypotheses, and learn from all that those marks decide."""
        model, graph = self._model, labelled.graph

        def some(rows: Tensor, count: int) -> Tensor:
            weights = labelled.weights[rows.cpu()]
            return rows[weights.multinomial(min(count, len(rows)), generator=generator)]

        hypotheses = graph.hypotheses
        everything = torch.arange(len(hypotheses), device=hypotheses.device)
        anchors = some(everything, _ANCHORS)
        marked = hypotheses[anchors, 1:].unique()
        kept = self._kept(labelled, anchors, generator)
        graph, needed = graph.keeping(kept), labelled.needed[:, kept]
        states = model.spread(graph, marked, _ROUNDS)
        columns = torch.searchsorted(marked, hypotheses[:, 1:].contiguous())

        # Without one of its premises a lone proof fails. Of a second proof, nothing is known.
        is_broken = labelled.needed[:, ~kept].any(1)
        is_known = ~(is_broken & labelled.has_rival)
        is_marked = torch.isin(hypotheses[:, 1:], marked)
        rows = everything[is_marked[:, : model.passes].all(1) & is_known]
        verdicts = model.follows(states, hypotheses[rows], columns[rows])
        follows = (labelled.follows & ~is_broken)[rows]
        loss = _VERDICT_WEIGHT * binary_cross_entropy_with_logits(verdicts, follows.float())
        follows &= is_marked[rows, 1]
        if not (len(graph.premises) and follows.any()):
            return loss
        rows = some(rows[follows], _PROOFS)
        choices = model.needs(states, graph, hypotheses[rows], columns[rows])
        # Where another proof exists, its premises are no more wrong than the label's.
        counted = needed[rows] | ~labelled.has_rival[rows, None]
        wanted = needed[rows].float()
        return loss + _CHOICE_WEIGHT * binary_cross_entropy_with_logits(choices, wanted, counted)

    def _kept(self, labelled: LabelledGraph, anchors: Tensor, generator: torch.Generator) -> Tensor:
        """Drop some premises, so that one base shows many shapes. Two anchors keep their proofs."""
        quantifiers = labelled.graph.premises[:, 0]
        # Pruning asks about bare proofs, which a whole base never shows.
        if self._bare and torch.rand((), generator=generator) < self._bare:
            count = int(torch.randint(1, _BARE_PROOFS + 1, (), generator=generator))
            return labelled.needed[anchors[:count]].any(0)
        if not self._dropout:
            return torch.ones_like(quantifiers, dtype=torch.bool)
        level, draws = (
            torch.rand(1 + len(quantifiers), generator=generator)
            .to(quantifiers.device)
            .tensor_split([1])
        )
        rates = self._dropout * level * torch.where(quantifiers == 0, _CHAIN_DROPOUT, 1.0)
        return (draws > rates) | labelled.needed[anchors[:2]].any(0)


class GnnTrainingOptions(TrainingOptions):
    added_later = frozenset({"verdict_passes", "copies"})

    width: int = Field(default=32, ge=1, le=1024, description="Channels of a term's state")
    levels: int = Field(default=4, ge=1, le=64, description="Values of a channel, besides 0")
    graphs: int | None = Field(
        default=None,
        ge=1,
        description="Graphs a step. Unset: 4 if they are generated, 2 if rewired, or else 1",
    )
    learning_rate: float = Field(default=0.02, gt=0, description="Peak of the one-cycle schedule")
    dropout: float = Field(
        default=0.5, ge=0, le=1, description="The most of a given base's premises to drop in a step"
    )
    bare: float = Field(
        default=0.25, ge=0, le=1, description="Share of graphs that keep only a few proofs"
    )
    rewire: float | None = Field(
        default=None,
        ge=0,
        le=1,
        description="Share of graphs that are a given base rewired. Unset: 0.75, but 0 for --input "
        "and for a split that holds some inferences out. It never shows a removed type",
    )
    copies: int | None = Field(
        default=None,
        ge=1,
        le=1000,
        description="Draw rewired graphs from so many copies, each with further premises and all "
        "the hypotheses labelled. Unset: each is new, and has a few",
    )
    verdict_passes: int = Field(
        default=1,
        ge=1,
        le=2,
        description="With 2, the verdict also reads what the subject received. That invites a "
        "base's quirks, so such a network is not pruned",
    )
    sparsity: float = Field(default=1e-4, ge=0, description="L1 penalty on the shared step")


def train_gnn(task: Any, recipe: GnnTrainingOptions, job: nsr.TrainingJob) -> dict[str, Any]:
    training = Training(ARCHITECTURE, task, recipe, job)
    recipe, device = training.options, training.device.torch_device
    is_given = job.problems is not None or len(task.background.base) > 0
    examples = given_examples(task, job) if is_given else []
    labelled = [LabelledGraph(each, device) for each in examples]
    rewire = _rewired_share(task, recipe, job) if is_given else 0
    removed = task.options.removed_types if task.options.split == "removed" else ()
    if recipe.copies and not rewire and recipe.rewire is None:
        raise nsr.NsrError("gnn.copies has no effect without a given base and gnn.rewire")

    def rewired(rng: Random) -> LabelledGraph:
        example = rewired_example(rng.choice(examples), rng, removed, whole=bool(recipe.copies))
        return LabelledGraph(example, device)

    copy = cache(lambda number: rewired(Random(nsr.derive_seed(job.seed, "copy", number))))

    def draw(rng: Random) -> LabelledGraph:
        if not is_given:
            return LabelledGraph(draw_example(rng), device)
        if rewire and rng.random() < rewire:
            return copy(rng.randrange(recipe.copies)) if recipe.copies else rewired(rng)
        return rng.choice(labelled)

    config = Config(
        seen=Seen.of(examples) if is_given else None,
        prunes=recipe.verdict_passes == 1,
        **recipe.model_dump(include={"width", "levels", "verdict_passes"}),
    )
    model = training.build(lambda: Gnn(config))
    steps = training.steps(_STEPS if is_given else _GENERATED_STEPS)
    usual_graphs = _REWIRED_GRAPHS if rewire else _GRAPHS if is_given else _GENERATED_GRAPHS
    graphs, dropout = recipe.graphs or usual_graphs, recipe.dropout if is_given else 0
    return training.fit(
        model,
        GraphObjective(model, draw, graphs, recipe.sparsity, dropout, recipe.bare, job.seed),
        config,
        steps,
        fingerprint(examples) if is_given else "generated",
        figures=lambda: {"bases": len(examples) or steps * graphs},
        optimizer=adamw(model.parameters(), weight_decay=0.1),
    )


def _rewired_share(task: Any, recipe: GnnTrainingOptions, job: nsr.TrainingJob) -> float:
    if recipe.rewire is not None:
        return recipe.rewire
    return _REWIRED if job.problems is None and task.options.split in (None, "stratified") else 0
