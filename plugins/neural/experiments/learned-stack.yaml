summary: The learned stack beside an LSTM and a transformer, with the same labels, data and steps
task: arithmetic
sweep: {arithmetic.length: [5, 10, 15, 20, 30, 40, 80, 160, 320, 500]}
n: 200
seeds: [0, 1, 2]
training:
  stack-rnn:
    solver: stack-rnn
    steps: &steps 4000
    options:
      arithmetic: &range {length: 1-15}
      stack-rnn: &data {data: generated, examples: 100000, batch: 128}
  lstm:
    solver: lstm
    steps: *steps
    options:
      arithmetic: *range
      lstm:
        <<: &recipe
          <<: *data
          decoding: blanks
          sampling: uniform
          hard_fraction: 0.0
          optimizer: muon
          learning_rate: 0.01
        width: 128
  transformer:
    solver: transformer
    steps: *steps
    options:
      arithmetic: *range
      transformer: {<<: *recipe, layers: 3, width: 48, heads: 4, positions: rotary, causal: false}
pipelines:
  stack-rnn: {trained: stack-rnn}
  lstm: {trained: lstm}
  transformer: {trained: transformer}
report:
  baseline: lstm
  labels: {stack-rnn: learned stack, lstm: LSTM}
sizes:
  large:
    n: 1000
    training:
      stack-rnn: {steps: &more 100000}
      lstm: {steps: *more, options: {lstm: {width: 256}}}
      transformer: {steps: *more, options: {transformer: {layers: 5, width: 128}}}
