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
