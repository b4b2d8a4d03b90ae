# What migrations.py needs to know of the built-in plugins, which the core's code never names.

# Components, by their names in version 1 of manifests, experiments and registry files.
renamed:
  nsr-arithmetic/arithmetic: tree-tasks/arithmetic
  nsr-stack-rnn/stack-rnn: neural/stack-rnn

# Options that version 1 of manifests lacks, with the values that give the rules of such a run.
earlier_rules:
  boolean/boolean: {criterion: shorter}
  boolean/infix: {guess: true}
  boolean/algebra: {guess: true}
  boolean/code: {pure: true}
  syllogism/syllogism: {guess: true}

# The defaults of training options at version 1 of manifests, where they have changed.
earlier_training:
  neural/stack-rnn:
    {cell: relu, labels: steps, width: 24, hidden: 128, states: 96, learning_rate: 0.01, noise: 0.25}
