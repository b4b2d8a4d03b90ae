from .data import BOS, EOS, EQUALS, PAD, Encoding
from .decoding import Cache, IncrementalNetwork, RecurrentNetwork
from .models.transformer import TransformerSolver
from .objective import SequenceTrainingOptions
from .solver import SequenceSolver

__all__ = [
    "BOS",
    "EOS",
    "EQUALS",
    "PAD",
    "Cache",
    "Encoding",
    "IncrementalNetwork",
    "RecurrentNetwork",
    "SequenceSolver",
    "SequenceTrainingOptions",
    "TransformerSolver",
]
