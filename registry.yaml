# What nsr is composed of. A file given with --registry is laid over this one.
version: 1

plugins:
  boolean: nsr.plugins.boolean
  llm: nsr.plugins.llm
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
    options:
      syllogism/gnn:
        checkpoint: plugins/syllogism/gnn/gnn.safetensors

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

  llm-inference: &llm-inference
    summary: Token budgets, self-reflection and recursion (the depth paper's Figure 1, left)
    task: boolean
    options: {boolean.variables: 4}
    sweep: {boolean.depth: [2, 3, 4, 5, 6, 7, 8, 9]}
    n: 100
    pipelines:
      4,096 tokens: &budget {solver: anthropic, options: {anthropic.max_tokens: 4096}}
      16,384 tokens: {solver: anthropic, options: {anthropic.max_tokens: 16384}}
      self-reflection: {<<: *budget, strategies: [self-reflection]}
      recursion:
        solver: anthropic
        strategies: [ast-recursive]
        options: {anthropic.max_tokens: 4096, ast-recursive: {height: 4, split_root: true}}
    report:
      baseline: 4,096 tokens
      source: *depth-paper
      published:
        - {label: "Claude 3.7 Sonnet, at most", beside: "4,096 tokens", accuracy: {9: 0.1}}
        - {label: "with recursion, at least", beside: recursion, accuracy: {9: 0.4}}

  llm-lengths:
    <<: *llm-inference
    summary: The length of a reply against that of its problem (the depth paper's Figure 3)
    pipelines:
      4,096 tokens: *budget
      16,384 tokens: {solver: anthropic, options: {anthropic.max_tokens: 16384}}
    report: {means: [problem_characters, reply_characters]}

  llm-fine-tuning:
    <<: *llm-inference
    summary: A small model before and after fine-tuning at depth 2 (the depth paper's Figure 1, right)
    training:
      tuned: {solver: huggingface, options: {boolean.depth: 2}}
    pipelines:
      base: {solver: huggingface}
      tuned: {trained: tuned}
    report: {baseline: base}

  llm-fine-tuning-small:
    summary: SmolLM2-135M, fine-tuned on closed expressions of height 2, with and without recursion
    task: boolean
    options:
      huggingface: {model: &small-model HuggingFaceTB/SmolLM2-135M-Instruct, max_tokens: 320, batch: 32}
      ast-recursive.height: 2
    sweep: {boolean.depth: [2, 3, 4, 5, 6]}
    n: 30
    training:
      tuned:
        solver: huggingface
        options:
          boolean.negation: false
          huggingface:
            model: *small-model
            prompt: plugins/boolean/prompts/brief.txt
            height: 2
            epochs: 3
            examples_per_step: 4
            learning_rate: 0.001
    pipelines:
      base: {solver: huggingface, options: {huggingface.prompt: plugins/boolean/prompts/brief.txt}}
      tuned: {trained: tuned}
      tuned, recursive: {trained: tuned, strategies: [ast-recursive]}
      tuned, recursive, verified: {trained: tuned, strategies: [ast-recursive, verified]}
    report: {baseline: tuned}

  llm-versus:
    summary: Your solver and a language model on the same closed expressions
    task: boolean
    sweep: {boolean.depth: [2, 3, 4, 5, 6, 7, 8, 9]}
    n: 100
    pipelines:
      yours: {pipeline: challenger}
      language model: {solver: anthropic}
    report: {baseline: language model}

  syllogism-stratified:
    summary: Hypotheses of the base trained on, tested and trained (the syllogism paper's Tables 3 and 14)
    task: syllogism
    options: {syllogism.split: stratified}
    sweep: {syllogism.part: [test, train]}
    training:
      mlp: {solver: mlp}
      rnn: &rnn
        solver: rnn
        options: {rnn: &brief-rnn {epochs: 200, batch: 128, learning_rate: 0.01, schedule: one-cycle}}
      cnn: {solver: cnn}
      transformer: &encoder
        solver: transformer
        options: {transformer: &brief-encoder {epochs: 100, learning_rate: 0.004, schedule: one-cycle}}
      gnn: {solver: gnn}
    pipelines: &networks
      mlp: {trained: mlp}
      rnn: {trained: rnn}
      cnn: {trained: cnn}
      transformer: {trained: transformer}
      gnn: {trained: gnn}
    report: {by: [syllogism.part, valid]}
    sizes:
      paper: &as-published
        seeds: [0, 1, 2]
        sweep: {syllogism.base: [1, 2, 3, 4, 5]}
        training: &published-recipes
          rnn: {options: {rnn: &published {epochs: 250, batch: 20, learning_rate: 0.001, schedule: constant}}}
          mlp: {options: {mlp: &published-mlp {<<: *published, width: 2500}}}
          cnn: {options: {cnn: *published}}
          transformer: {options: {transformer: {<<: *published, epochs: 350}}}

  syllogism-short: &protocol
    summary: Lengths up to 5 left out of training (the syllogism paper's Figures 3 to 5, left)
    task: syllogism
    options: {syllogism.split: short}
    sweep: {syllogism.type_2: [tested, untested, trained]}
    training:
      mlp:
        solver: mlp
        options: {mlp: &brief-mlp {width: 600, epochs: 200, batch: 32, learning_rate: 0.003, schedule: one-cycle}}
      rnn: *rnn
      cnn:
        solver: cnn
        options: {cnn: &brief-cnn {epochs: 80, batch: 64, learning_rate: 0.003, schedule: one-cycle}}
      transformer: *encoder
      gnn: {solver: gnn}
    pipelines: *networks
    report: {by: [distance, syllogism.type_2]}
    sizes: {paper: *as-published}

  syllogism-long:
    <<: *protocol
    summary: The 5 longest lengths of each type left out (the syllogism paper's Figures 3 to 5, right)
    options: {syllogism.split: long}

  syllogism-removed:
    <<: *protocol
    summary: One type of inference left out (the syllogism paper's Table 4)
    options: {syllogism.split: removed}
    sweep: {syllogism.removed: [1, 2, 3, 4, 5, 6, 7, 3+5]}
    report:
      by: syllogism.removed
      source: &syllogism-paper Vargas Guzmán, Szymanik and Malicki, Testing the limits of logical reasoning in neural and hybrid models
      published:
        - {label: MLP, beside: mlp, accuracy: {1: 0, 2: 0, 3: 0.071, 4: 0.001, 5: 0, 6: 0, 7: 0}}
        - {label: RNN, beside: rnn, accuracy: {1: 0, 2: 0, 3: 0.185, 4: 0.006, 5: 0, 6: 0, 7: 0}}
        - {label: CNN, beside: cnn, accuracy: {1: 0, 2: 0, 3: 0.07, 4: 0.003, 5: 0, 6: 0, 7: 0}}
        - {label: TRA, beside: transformer, accuracy: {1: 0, 2: 0, 3: 0.132, 4: 0.025, 5: 0.001, 6: 0, 7: 0}}

  syllogism-combinations:
    <<: *protocol
    summary: Premises of one chain never combined in training (the syllogism paper's Table 5)
    options: {syllogism.split: combinations}
    sweep: {syllogism.chain: [2, 4, 6, 8]}
    report: {by: syllogism.chain}

  syllogism-new-base:
    <<: *protocol
    summary: Trained on one base, tested on another (the syllogism paper's Tables 6, 7, 15 and 16)
    options: {syllogism.split: stratified}
    sweep: {syllogism.base: [1, 2, 3], syllogism.new_base: [1, 2, 3]}
    report:
      by: valid
      source: *syllogism-paper
      published:
        - {label: MLP, beside: mlp, accuracy: {"true": 0, "false": 0.633}}
        - {label: RNN, beside: rnn, accuracy: {"true": 0, "false": 0.112}}
        - {label: CNN, beside: cnn, accuracy: {"true": 0, "false": 0.953}}
        - {label: TRA, beside: transformer, accuracy: {"true": 0, "false": 0.819}}
    sizes: {paper: {seeds: [0, 1, 2], training: *published-recipes}}

  syllogism-encodings:
    summary: Learned embeddings in place of one-hot input (the syllogism paper's Table 8)
    task: syllogism
    options: {syllogism: {split: stratified, hypotheses: valid}}
    training:
      mlp: {solver: mlp, options: {mlp: *brief-mlp}}
      mlp, embedded: {solver: mlp, options: {mlp: {<<: *brief-mlp, embedding: 8}}}
      rnn: *rnn
      rnn, embedded: {solver: rnn, options: {rnn: {<<: *brief-rnn, embedding: 32}}}
      cnn: {solver: cnn, options: {cnn: *brief-cnn}}
      cnn, embedded: {solver: cnn, options: {cnn: {<<: *brief-cnn, embedding: 32}}}
      transformer: *encoder
      transformer, embedded: {solver: transformer, options: {transformer: {<<: *brief-encoder, embedding: 32}}}
    pipelines:
      mlp: {trained: mlp}
      mlp, embedded: {trained: "mlp, embedded"}
      rnn: {trained: rnn}
      rnn, embedded: {trained: "rnn, embedded"}
      cnn: {trained: cnn}
      cnn, embedded: {trained: "cnn, embedded"}
      transformer: {trained: transformer}
      transformer, embedded: {trained: "transformer, embedded"}
    sizes:
      paper:
        seeds: [0, 1, 2]
        training:
          <<: *published-recipes
          mlp, embedded: {options: {mlp: *published-mlp}}
          rnn, embedded: {options: {rnn: *published}}
          cnn, embedded: {options: {cnn: *published}}
          transformer, embedded: {options: {transformer: {<<: *published, epochs: 350}}}

  syllogism-many-bases:
    summary: Trained on many generated bases, tested on new ones; the shipped gnn and its control
    task: syllogism
    options: {syllogism: {split: stratified, base: 0}}
    sweep: {syllogism.new_base: [1, 2, 3]}
    training:
      mlp:
        solver: mlp
        options: {mlp: {bases: 500, width: 250, epochs: 3, batch: 128, schedule: one-cycle}}
    pipelines:
      mlp: {trained: mlp}
      gnn: {solver: gnn}
      hybrid: {pipeline: syllogism-hybrid}
    report: {by: valid}
    sizes:
      paper: {training: {mlp: {options: {mlp: {bases: 12000, width: 2500, epochs: 10}}}}}

  syllogism-large-bases:
    summary: The shipped gnn on bases up to 10 times the size of those it was trained on
    task: syllogism
    options: {syllogism: {hypotheses: valid, per_base: 500}}
    sweep: {syllogism.terms: [66, 200, 660]}
    n: 2000
    pipelines: &shipped
      gnn: {solver: gnn}

  syllogism-redundant:
    summary: The shipped gnn on bases in which a hypothesis can have several proofs
    task: syllogism
    options: {syllogism: {hypotheses: valid, per_base: 200}}
    sweep: {syllogism.redundant: [0, 2, 8, 32]}
    n: 2000
    pipelines: {<<: *shipped, hybrid: {pipeline: syllogism-hybrid}}
