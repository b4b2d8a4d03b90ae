summary: Products in S3, A5 and S5, trained on short ones with a label at every position
task: permutations
sweep:
  permutations.group: [S3, A5, S5]
  task.length: "41-500:51"
n: 32
seeds: [0, 1, 2]
added: &recipe
  steps: 10000
  options: &options
    task: {length: 1-12}
    solver:
      data: generated
      examples: 100000
      labels: steps
      decoding: blanks
      sampling: growing
      hard_fraction: 0.0
      batch: 64
      optimizer: muon
      learning_rate: 0.015
training:
  lstm:
    <<: *recipe
    solver: lstm
    options: {<<: *options, lstm: {width: 128}}
  transformer:
    <<: *recipe
    solver: transformer
    options:
      <<: *options
      transformer: {layers: 2, heads: 2, width: 32, positions: randomized}
  linear-rnn:
    <<: *recipe
    solver: linear-rnn
    options: {<<: *options, linear-rnn: {width: 96, heads: 24}}
pipelines:
  lstm: {trained: lstm}
  transformer: {trained: transformer}
  linear-rnn: {trained: linear-rnn}
report: {metric: token_accuracy}
sizes:
  paper:
    sweep: {task.length: 41-500}
    n: 46000
    seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
    added: &long
      steps: 1000000
      options: &paper
        task: {length: 1-40}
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
