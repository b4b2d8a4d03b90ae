summary: Accuracy against depth (the depth paper's Figure 2, right)
task: boolean
sweep: {boolean.depth: [3, 6, 9, 12, 15, 18]}
n: 200
training:
  sampled:
    solver: transformer
    steps: 1000
    options:
      transformer: {data: generated, examples: 50000, hard_fraction: 0.0, context: 1024}
      boolean: {depth: 3, sampler: paper}
pipelines:
  sampled, direct: {trained: sampled, options: {transformer.temperature: 1.0}}
  sampled, recursive:
    trained: sampled
    options: {transformer.temperature: 1.0}
    strategies: [ast-recursive]
  sampled, recursive, 7 votes:
    trained: sampled
    options: {transformer.temperature: 1.0}
    strategies: [ast-recursive, majority-vote]
  certified, direct: {solver: transformer}
  certified, recursive: {pipeline: boolean-recursive}
  certified, recursive, 7 votes: {pipeline: boolean-voted}
  stack oracle: {solver: stack}
report:
  baseline: sampled, recursive
  source: the prose of Richard, Nested Depth Generalization in Transformers
  published:
    - {label: 'direct, 7 votes', beside: 'sampled, direct', accuracy: {3: 1.0, 9: 0.5}}
    - label: recursive, 7 votes
      beside: sampled, recursive, 7 votes
      accuracy: {9: 0.96, 18: 0.88}
    - {label: stack, beside: stack oracle, accuracy: {3: 1, 6: 1, 9: 1, 12: 1, 15: 1, 18: 1}}
sizes:
  paper:
    n: 1000
    training: {sampled: {steps: 100000, options: {transformer: {preset: paper, examples: 200000}}}}
