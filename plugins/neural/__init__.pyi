from .data import BOS, EOS, EQUALS, PAD, Encoding
from .decoding import Cache, IncrementalNetwork, RecurrentNetwork
from .models.transformer import TransformerSolver
from .objective import SequenceTrainingOptions
from .pretrained import CausalSolver, ClassifierSolver, RecurrentSolver
from .solver import SequenceSolver

__all__ = [
    "BOS",
    "EOS",
    "EQUALS",
    "PAD",
    "Cache",
    "CausalSolver",
    "ClassifierSolver",
    "Encoding",
    "IncrementalNetwork",
    "RecurrentNetwork",
    "RecurrentSolver",
    "SequenceSolver",
    "SequenceTrainingOptions",
    "TransformerSolver",
]
