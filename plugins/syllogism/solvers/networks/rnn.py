"""The recurrent network: two layers, one step for each formula, read out from the last state."""

from torch import Tensor, nn

from nsr.plugins.syllogism.solvers.networks.network import TOKENS, Config, Network, dense

_CELLS = {"simple": nn.RNN, "lstm": nn.LSTM, "gru": nn.GRU}
_LAYERS = 2


class Rnn(Network):
    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.layers = _CELLS[config.cell](TOKENS * self.vectors.size, config.width, _LAYERS)
        self.output = dense(config.width, config.premises)
        for name, weights in self.layers.named_parameters():
            if name.startswith("bias"):
                nn.init.zeros_(weights)
            elif name.startswith("weight_hh"):
                nn.init.orthogonal_(weights)
            else:
                nn.init.xavier_uniform_(weights)

    def forward(self, base: Tensor, hypotheses: Tensor) -> Tensor:
        def repeated(state: Tensor) -> Tensor:
            return state.repeat(1, len(hypotheses), 1)

        _, state = self.layers(self.vectors(base).flatten(1)[:, None])
        state = tuple(map(repeated, state)) if isinstance(state, tuple) else repeated(state)
        states, _ = self.layers(self.vectors(hypotheses).flatten(1)[None], state)
        return self.output.forward(states[-1])

    def naive(self, formulas: Tensor) -> Tensor:
        states, _ = self.layers(self.vectors(formulas).flatten(2).transpose(0, 1))
        return self.output.forward(states[-1])
