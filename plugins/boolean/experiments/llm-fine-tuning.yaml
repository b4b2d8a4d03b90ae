summary: A small model before and after fine-tuning at depth 2 (the depth paper's Figure 1, right)
task: boolean
options: {boolean: {variables: 4, criterion: shorter}}
sweep: {boolean.depth: [2, 3, 4, 5, 6, 7, 8, 9]}
n: 100
training:
  tuned: {solver: huggingface, options: {boolean.depth: 2}}
pipelines:
  base: {solver: huggingface}
  tuned: {trained: tuned}
report: {baseline: base}
