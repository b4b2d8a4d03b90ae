summary: The length of a reply against that of its problem (the depth paper's Figure 3)
task: boolean
options: {boolean: {variables: 4, criterion: shorter}}
sweep: {boolean.depth: [2, 3, 4, 5, 6, 7, 8, 9]}
n: 100
pipelines:
  4,096 tokens: {solver: anthropic, options: {anthropic.max_tokens: 4096}}
  16,384 tokens: {solver: anthropic, options: {anthropic.max_tokens: 16384}}
report: {means: [problem_characters, reply_characters]}
