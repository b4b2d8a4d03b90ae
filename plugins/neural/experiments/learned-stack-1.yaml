summary: The learned stack beside a transformer and an LSTM, far beyond the training range
task: [boolean, arithmetic]
options: {boolean.sampler: deepest-leaf}
sweep:
  boolean.depth: [1, 3, 5, 10, 20, 40]
  arithmetic.length: [5, 10, 20, 40, 80, 160]
n: 100
seeds: [0, 1, 2]
training:
  transformer:
    solver: transformer
    steps: 1000
    options:
      <<: &range {boolean.sampler: deepest-leaf, boolean.depth: 0-5, arithmetic.length: 1-40}
      transformer:
        <<: &recipe
          data: generated
          examples: 5000
          batch: 48
          optimizer: muon
          learning_rate: 0.015
          sampling: curriculum
          hard_fraction: 0.0
        layers: 2
        width: 32
        positions: rotary
  lstm:
    solver: lstm
    steps: 2000
    options: {<<: *range, lstm: {<<: *recipe, width: 64}}
pipelines:
  stack-rnn: {solver: stack-rnn}
  transformer: {trained: transformer}
  lstm: {trained: lstm}
report:
  baseline: lstm
  labels: {stack-rnn: learned stack, lstm: LSTM}
sizes:
  large:
    n: 1000
    sweep:
      boolean.depth: [1, 3, 5, 10, 20, 40, 100, 300]
      arithmetic.length: [5, 10, 20, 40, 80, 160, 320, 500]
    training:
      transformer:
        steps: 20000
        options:
          transformer:
            <<: &longer {examples: 200000, batch: 128, learning_rate: 0.004}
            layers: 4
            width: 128
      lstm: {steps: 20000, options: {lstm: {<<: *longer, width: 256}}}
