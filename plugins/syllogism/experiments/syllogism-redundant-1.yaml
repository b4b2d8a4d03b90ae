summary: The shipped gnn on bases in which a hypothesis can have several proofs
task: syllogism
options: {syllogism: {hypotheses: valid, per_base: 200}}
sweep: {syllogism.redundant: [0, 2, 8, 32]}
n: 2000
pipelines:
  gnn: {solver: gnn}
  hybrid: {pipeline: syllogism-hybrid}
