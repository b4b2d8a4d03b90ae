summary: SmolLM2-135M, fine-tuned at depth 2 with 4 variables, with and without recursion
task: boolean
options:
  boolean.variables: 4
  huggingface: {model: HuggingFaceTB/SmolLM2-135M-Instruct, max_tokens: 640, batch: 50}
  ast-recursive.height: 2
sweep: {boolean.depth: [2, 3, 4, 5, 6]}
n: 50
training:
  tuned:
    solver: huggingface
    options:
      boolean.depth: 2
      huggingface:
        model: HuggingFaceTB/SmolLM2-135M-Instruct
        prompt: ../prompts/brief.txt
        examples: 2000
        epochs: 1
        examples_per_step: 4
        learning_rate: 0.001
        precision: bfloat16
pipelines:
  direct: {trained: tuned}
  recursive: {trained: tuned, strategies: [ast-recursive]}
report: {baseline: direct}
