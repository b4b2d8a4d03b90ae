summary: One type of inference left out (the syllogism paper's Table 4)
task: syllogism
options: {syllogism.split: removed}
sweep: {syllogism.removed: [1, 2, 3, 4, 5, 6, 7, 3+5]}
training:
  mlp:
    solver: mlp
    options: {mlp: {width: 600, epochs: 200, batch: 32, learning_rate: 0.003, schedule: one-cycle}}
  rnn:
    solver: rnn
    options: {rnn: {epochs: 200, batch: 128, learning_rate: 0.01, schedule: one-cycle}}
  cnn:
    solver: cnn
    options: {cnn: {epochs: 80, batch: 64, learning_rate: 0.003, schedule: one-cycle}}
  transformer:
    solver: transformer
    options: {transformer: {epochs: 100, learning_rate: 0.004, schedule: one-cycle}}
  gnn:
    solver: gnn
    # Contraposition asks about shapes that the base alone never shows.
    options: {gnn: {rewire: 0.75, copies: 40, graphs: 1}}
pipelines:
  mlp: {trained: mlp}
  rnn: {trained: rnn}
  cnn: {trained: cnn}
  transformer: {trained: transformer}
  gnn: {trained: gnn}
  contrapose: {trained: gnn, strategies: [contrapose], options: {contrapose.confirm: true}}
report:
  by: syllogism.removed
  source: Vargas Guzmán, Szymanik and Malicki, Testing the limits of logical reasoning in neural and hybrid models
  published:
    - {label: MLP, beside: mlp, accuracy: {1: 0, 2: 0, 3: 0.071, 4: 0.001, 5: 0, 6: 0, 7: 0}}
    - {label: RNN, beside: rnn, accuracy: {1: 0, 2: 0, 3: 0.185, 4: 0.006, 5: 0, 6: 0, 7: 0}}
    - {label: CNN, beside: cnn, accuracy: {1: 0, 2: 0, 3: 0.07, 4: 0.003, 5: 0, 6: 0, 7: 0}}
    - label: TRA
      beside: transformer
      accuracy: {1: 0, 2: 0, 3: 0.132, 4: 0.025, 5: 0.001, 6: 0, 7: 0}
sizes:
  quick:
    training:
      mlp:
        options:
          mlp: {width: 600, epochs: 150, batch: 64, learning_rate: 0.005, schedule: one-cycle}
      cnn:
        options:
          cnn: {width: 256, epochs: 140, batch: 256, learning_rate: 0.01, schedule: one-cycle}
      rnn: {options: {rnn: {epochs: 140, batch: 256, learning_rate: 0.02}}}
      transformer:
        options:
          transformer:
            {epochs: 25, batch: 64, learning_rate: 0.02, optimizer: muon, embedding: 16, dropout: 0}
      lstm:
        solver: rnn
        options:
          rnn: &gated
            cell: lstm
            width: 128
            epochs: 50
            batch: 256
            learning_rate: 0.015
            optimizer: muon
            schedule: one-cycle
      gru: {solver: rnn, options: {rnn: {<<: *gated, cell: gru, epochs: 40}}}
    pipelines: {lstm: {trained: lstm}, gru: {trained: gru}}
  # With --only gnn --only contrapose. It poses hypotheses that do not follow, too.
  three-seeds:
    seeds: [0, 1, 2]
    n: 150
    sweep: {syllogism.removed: [1, 2, 3, 4, 5, 6, 7], syllogism.hypotheses: [valid, invalid]}
    report: {by: [syllogism.removed, syllogism.hypotheses]}
  paper:
    seeds: [0, 1, 2]
    sweep: {syllogism.base: [1, 2, 3, 4, 5]}
    training:
      rnn: {options: {rnn: {epochs: 250, batch: 20, learning_rate: 0.001, schedule: constant}}}
      mlp:
        options:
          mlp: {epochs: 250, batch: 20, learning_rate: 0.001, schedule: constant, width: 2500}
      cnn: {options: {cnn: {epochs: 250, batch: 20, learning_rate: 0.001, schedule: constant}}}
      transformer:
        options: {transformer: {epochs: 350, batch: 20, learning_rate: 0.001, schedule: constant}}
