# What nsr is composed of. A file given with --registry is laid over this one.
version: 1

plugins:
  boolean: nsr.plugins.boolean
  neural: nsr.plugins.neural
  strategies: nsr.plugins.strategies
  syllogism: nsr.plugins.syllogism

tasks:
  boolean:
    parser: boolean/infix
    solver: boolean/exact
    options:
      neural/transformer:
        checkpoint: plugins/boolean/transformer.safetensors
  syllogism:
    parser: syllogism/mixed
    solver: syllogism/prover

pipelines:
  boolean-recursive:
    summary: The certified transformer under recursion, right at any depth
    task: boolean
    solver: transformer
    strategies: [ast-recursive]

  boolean-voted:
    summary: The depth paper's pipeline, with 7 sampled votes on each subtree
    task: boolean
    solver: transformer
    strategies: [ast-recursive, majority-vote]
    options:
      transformer:
        temperature: 1.0

experiments:
  depth-votes:
    summary: Accuracy at depth 3 against training steps and votes (the depth paper's Figure 2, left)
    task: boolean
    options: {boolean.depth: 3, transformer.temperature: 1.0}
    sweep: {majority-vote.votes: [1, 2, 3, 4, 5, 6, 7, 8, 9]}
    n: 2000
    seeds: [0, 1, 2]
    training:
      short:
        solver: transformer
        steps: 100
        options: &as-in-the-paper
          transformer: {data: generated, examples: 50000, hard_fraction: 0.0, context: 1024}
      long: {solver: transformer, steps: 1000, options: *as-in-the-paper}
    pipelines:
      voted: {strategies: majority-vote, trained: [short, long]}
    report:
      source: &depth-paper the prose of Richard, Nested Depth Generalization in Transformers
      published:
        - {label: "100,000 steps", beside: "voted, long", accuracy: {7: 1.0, 9: 1.0}}
    sizes:
      paper:
        n: 10000
        seeds: [0]
        training:
          short:
            steps: 1000
            options: &full-size {transformer: {preset: paper, examples: 200000}}
          long: {steps: 100000, options: *full-size}

  depth-curve: &depth-curve
    summary: Accuracy against depth (the depth paper's Figure 2, right)
    task: boolean
    sweep: {boolean.depth: [3, 6, 9, 12, 15, 18]}
    n: 200
    training:
      sampled:
        solver: transformer
        steps: 1000
        options: {<<: *as-in-the-paper, boolean: {depth: 3, sampler: paper}}
    pipelines:
      sampled, direct: &sampled {trained: sampled, options: {transformer.temperature: 1.0}}
      sampled, recursive: {<<: *sampled, strategies: [ast-recursive]}
      sampled, recursive, 7 votes: {<<: *sampled, strategies: [ast-recursive, majority-vote]}
      certified, direct: {solver: transformer}
      certified, recursive: {pipeline: boolean-recursive}
      certified, recursive, 7 votes: {pipeline: boolean-voted}
      stack oracle: {solver: stack}
    report:
      baseline: sampled, recursive
      source: *depth-paper
      published:
        - {label: "direct, 7 votes", beside: "sampled, direct", accuracy: {3: 1.0, 9: 0.5}}
        - label: recursive, 7 votes
          beside: sampled, recursive, 7 votes
          accuracy: {9: 0.96, 18: 0.88}
        - {label: stack, beside: stack oracle, accuracy: {3: 1, 6: 1, 9: 1, 12: 1, 15: 1, 18: 1}}
    sizes:
      paper:
        n: 1000
        training:
          sampled: {steps: 100000, options: *full-size}

  depth-curve-deepest-leaf:
    <<: *depth-curve
    summary: Accuracy against depth, where the deepest leaf decides the value
    options: {boolean.sampler: deepest-leaf}
    n: 1000
    report: {baseline: "sampled, recursive"}
