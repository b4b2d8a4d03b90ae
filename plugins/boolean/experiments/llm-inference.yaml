summary: Token budgets, self-reflection and recursion (the depth paper's Figure 1, left)
task: boolean
options: {boolean: {variables: 4, criterion: shorter}}
sweep: {boolean.depth: [2, 3, 4, 5, 6, 7, 8, 9]}
n: 100
pipelines:
  4,096 tokens: {solver: anthropic, options: {anthropic.max_tokens: 4096}}
  16,384 tokens: {solver: anthropic, options: {anthropic.max_tokens: 16384}}
  self-reflection:
    solver: anthropic
    options: {anthropic.max_tokens: 4096}
    strategies: [self-reflection]
  recursion:
    solver: anthropic
    strategies: [ast-recursive]
    options: {anthropic.max_tokens: 4096, ast-recursive: {height: 4, split_root: true}}
report:
  baseline: 4,096 tokens
  source: the prose of Richard, Nested Depth Generalization in Transformers
  published:
    - {label: 'Claude 3.7 Sonnet, at most', beside: '4,096 tokens', accuracy: {9: 0.1}}
    - {label: 'with recursion, at least', beside: recursion, accuracy: {9: 0.4}}
