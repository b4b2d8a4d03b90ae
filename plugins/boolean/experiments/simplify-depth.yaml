summary: Simplifying with 4 variables (the depth paper's section 2), by a small network
task: boolean
options: {boolean: {variables: 4, criterion: shorter}}
sweep: {boolean.depth: [2, 3, 4, 5, 6, 7, 8, 9, 12, 15, 18]}
n: 50
pipelines:
  direct: {solver: rewriter, options: {rewriter.max_tokens: 100000}}
  recursive: {solver: rewriter, strategies: [ast-recursive]}
  recursive, 3 votes:
    solver: rewriter
    strategies: [ast-recursive, majority-vote]
    options: {rewriter.temperature: 1.0, majority-vote.votes: 3}
  recursive, verified:
    solver: rewriter
    strategies: [ast-recursive, verified]
    options: {rewriter.temperature: 1.0}
report:
  baseline: recursive
  labels: {boolean.depth: Depth}
  source: the prose of Richard, Nested Depth Generalization in Transformers
  published:
    - {label: 'Claude 3.7 Sonnet, at most', beside: direct, accuracy: {9: 0.1}}
    - {label: 'Claude 3.7 Sonnet with recursion, at least', beside: recursive, accuracy: {9: 0.4}}
sizes:
  paper: {n: 100}
