summary: The Chomsky hierarchy suite, trained on short strings and tested on long ones
task:
  # Regular
  - even-pairs
  - flat-arithmetic
  - parity
  - cycle-navigation
  # Context-free
  - stack-manipulation
  - reverse
  - arithmetic
  - solve-equation
  # Context-sensitive
  - duplicate
  - missing-duplicate
  - odds-first
  - binary-addition
  - binary-multiplication
  - square-root
  - bucket-sort
sweep: {task.length: "41-500:51"}
n: 32
seeds: [0, 1, 2]
added: &recipe
  steps: 1500
  options: &options
    task: {length: 1-40}
    solver:
      data: generated
      examples: 10000
      decoding: blanks
      sampling: growing
      hard_fraction: 0.0
      batch: 32
      optimizer: muon
      learning_rate: 0.01
training:
  lstm:
    <<: *recipe
    solver: lstm
    options: {<<: *options, lstm: {width: 64}}
  transformer:
    <<: *recipe
    solver: transformer
    options:
      <<: *options
      transformer: {layers: 2, heads: 2, width: 32, positions: randomized, causal: false}
  linear-rnn:
    <<: *recipe
    solver: linear-rnn
    options: {<<: *options, linear-rnn: {width: 32, heads: 8}}
  stack-rnn:
    <<: *recipe
    solver: stack-rnn
    options: {task: {length: 1-40}, stack-rnn: {data: generated, examples: 10000, batch: 32}}
  # Its defaults give it more steps, larger batches and the checker's counterexamples.
  stack-rnn-defaults: {solver: stack-rnn}
pipelines:
  lstm: {trained: lstm}
  transformer: {trained: transformer}
  linear-rnn: {trained: linear-rnn}
  stack-rnn:
    trained: stack-rnn
    task: &context-free
      - even-pairs
      - flat-arithmetic
      - parity
      - cycle-navigation
      - stack-manipulation
      - reverse
      - arithmetic
      - solve-equation
  stack-rnn-defaults: {trained: stack-rnn-defaults, task: *context-free}
report: {metric: token_accuracy}
sizes:
  paper:
    sweep: {task.length: 41-500}
    n: 46000
    seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
    added: &long
      steps: 1000000
      options: &paper
        solver:
          examples: 1000000
          sampling: one-length
          batch: 128
          optimizer: adamw
          weight_decay: 0.0
          schedule: constant
          learning_rate: 0.0003
    training:
      lstm: {<<: *long, options: {<<: *paper, lstm: {width: 256}}}
      transformer:
        <<: *long
        options: {<<: *paper, transformer: {layers: 5, heads: 8, width: 64, positions: rotary}}
      linear-rnn: {<<: *long, options: {<<: *paper, linear-rnn: {width: 256, heads: 32}}}
      stack-rnn: {<<: *long, options: {stack-rnn: {examples: 1000000, batch: 128}}}
