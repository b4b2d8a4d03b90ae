# What nsr is composed of. A file given with --registry is laid over this one.
version: 1

plugins:
  boolean: nsr.plugins.boolean
  llm: nsr.plugins.llm
  neural: nsr.plugins.neural
  sequences: nsr.plugins.sequences
  questions: nsr.plugins.questions
  strategies: nsr.plugins.strategies
  syllogism: nsr.plugins.syllogism
  tree-tasks: nsr.plugins.tree_tasks

tasks:
  boolean:
    parser: boolean/infix
    solver: boolean/exact
    options:
      neural/transformer:
        checkpoint: plugins/boolean/transformer.safetensors
      boolean/rewriter:
        checkpoint: plugins/boolean/solvers/rewriter/rewriter.safetensors
      neural/stack-rnn:
        checkpoint: plugins/neural/models/stack_rnn/trained/boolean.safetensors
  sequences/parity:
    options:
      neural/lstm:
        checkpoint: plugins/sequences/parity-lstm.safetensors
      neural/stack-rnn:
        checkpoint: plugins/neural/models/stack_rnn/trained/parity.safetensors
  sequences/even-pairs:
    options:
      neural/stack-rnn:
        checkpoint: plugins/neural/models/stack_rnn/trained/even-pairs.safetensors
  sequences/cycle-navigation:
    options:
      neural/stack-rnn:
        checkpoint: plugins/neural/models/stack_rnn/trained/cycle-navigation.safetensors
  sequences/flat-arithmetic:
    options:
      neural/stack-rnn:
        checkpoint: plugins/neural/models/stack_rnn/trained/flat-arithmetic.safetensors
  sequences/solve-equation:
    options:
      neural/stack-rnn:
        checkpoint: plugins/neural/models/stack_rnn/trained/solve-equation.safetensors
  sequences/reverse:
    options:
      neural/stack-rnn:
        checkpoint: plugins/neural/models/stack_rnn/trained/reverse.safetensors
  sequences/stack-manipulation:
    options:
      neural/stack-rnn:
        checkpoint: plugins/neural/models/stack_rnn/trained/stack-manipulation.safetensors
  syllogism:
    parser: syllogism/mixed
    solver: syllogism/prover
    options:
      syllogism/gnn:
        checkpoint: plugins/syllogism/solvers/gnn/gnn.safetensors
  tree-tasks/arithmetic:
    options:
      neural/stack-rnn:
        checkpoint: plugins/neural/models/stack_rnn/trained/arithmetic.safetensors

# A run that began with an earlier file goes on with it.
superseded:
  plugins/neural/models/stack_rnn/trained/boolean.safetensors: plugins/boolean/stack-rnn.safetensors
  plugins/neural/models/stack_rnn/trained/arithmetic.safetensors: plugins/tree_tasks/stack-rnn.safetensors
  plugins/syllogism/solvers/gnn/gnn.safetensors: plugins/syllogism/solvers/gnn/gnn-1.safetensors
  plugins/boolean/experiments/depth-curve.yaml:
    plugins/boolean/experiments/depth-curve-1.yaml
  plugins/boolean/experiments/llm-fine-tuning-variables.yaml:
    plugins/boolean/experiments/llm-fine-tuning-variables-1.yaml
  plugins/neural/experiments/learned-stack.yaml:
    plugins/neural/experiments/learned-stack-1.yaml
  plugins/syllogism/experiments/syllogism-redundant.yaml:
    plugins/syllogism/experiments/syllogism-redundant-1.yaml
  plugins/syllogism/experiments/syllogism-removed.yaml:
    plugins/syllogism/experiments/syllogism-removed-1.yaml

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

  challenger:
    summary: What the experiment llm-versus sets against a language model; redefine it as your own
    task: boolean
    solver: transformer
    strategies: [ast-recursive]

  syllogism-hybrid:
    summary: The graph network selects, and the prover checks, trims and falls back; always right
    task: syllogism
    solver: gnn
    strategies: [verified]

experiments:
  architectures: plugins/neural/experiments/architectures.yaml
  chomsky: plugins/sequences/experiments/chomsky.yaml
  state-tracking: plugins/sequences/experiments/state-tracking.yaml
  depth-votes: plugins/boolean/experiments/depth-votes.yaml
  depth-curve: plugins/boolean/experiments/depth-curve.yaml
  depth-curve-deepest-leaf: plugins/boolean/experiments/depth-curve-deepest-leaf.yaml
  simplify-depth: plugins/boolean/experiments/simplify-depth.yaml
  learned-stack: plugins/neural/experiments/learned-stack.yaml
  llm-inference: plugins/boolean/experiments/llm-inference.yaml
  llm-lengths: plugins/boolean/experiments/llm-lengths.yaml
  llm-fine-tuning: plugins/boolean/experiments/llm-fine-tuning.yaml
  llm-fine-tuning-small: plugins/boolean/experiments/llm-fine-tuning-small.yaml
  llm-fine-tuning-variables: plugins/boolean/experiments/llm-fine-tuning-variables.yaml
  llm-versus: plugins/boolean/experiments/llm-versus.yaml
  syllogism-stratified: plugins/syllogism/experiments/syllogism-stratified.yaml
  syllogism-short: plugins/syllogism/experiments/syllogism-short.yaml
  syllogism-long: plugins/syllogism/experiments/syllogism-long.yaml
  syllogism-removed: plugins/syllogism/experiments/syllogism-removed.yaml
  syllogism-combinations: plugins/syllogism/experiments/syllogism-combinations.yaml
  syllogism-new-base: plugins/syllogism/experiments/syllogism-new-base.yaml
  syllogism-encodings: plugins/syllogism/experiments/syllogism-encodings.yaml
  syllogism-many-bases: plugins/syllogism/experiments/syllogism-many-bases.yaml
  syllogism-large-bases: plugins/syllogism/experiments/syllogism-large-bases.yaml
  syllogism-redundant: plugins/syllogism/experiments/syllogism-redundant.yaml
