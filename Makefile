PYTHON ?= python3
VENV ?= .venv
BIN := "$(abspath $(VENV))/bin"
# The main job needs only nsr. Everything else gets the extras and the tools too.
BASIC := $(VENV)/.basic
INSTALLED := $(VENV)/.installed

.PHONY: demo test quick install lint reference bench gpu-check checkpoint rewriter parity-lstm gnn table

demo: $(BASIC)
	$(BIN)/nsr solve --task boolean --solver transformer --strategy ast-recursive

test: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal

quick: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal -m "not slow"

install: $(INSTALLED)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

reference: $(INSTALLED)
	$(BIN)/python docs/write_reference.py

bench: $(INSTALLED)
	for script in benchmarks/bench_*.py; do $(BIN)/python $$script || exit; done

gpu-check: $(INSTALLED)
	$(BIN)/python benchmarks/gpu_check.py

# One thread, because the order of a parallel sum would change the weights.
checkpoint: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/nsr train --task boolean --solver transformer \
		-o transformer.preset=fast -o transformer.device=cpu --out build/transformer.safetensors
	$(BIN)/nsr certify --task boolean --solver transformer \
		-o transformer.checkpoint=build/transformer.safetensors
	cp build/transformer.safetensors plugins/boolean/transformer.safetensors

rewriter: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/nsr train --task boolean --solver rewriter \
		-o rewriter.device=cpu -o rewriter.precision=bfloat16 --out build/rewriter.safetensors
	$(BIN)/nsr certify --task boolean --solver rewriter \
		-o rewriter.checkpoint=build/rewriter.safetensors
	cp build/rewriter.safetensors plugins/boolean/solvers/rewriter/rewriter.safetensors

# As in `make stack-rnn-parity`. A task with no grammar has no proof.
stack-rnn-%: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/nsr train --task $* --solver stack-rnn -o stack-rnn.device=cpu \
		--out build/$@.safetensors
	$(if $(filter reverse stack-manipulation,$*),,$(BIN)/nsr certify --task $* --solver stack-rnn \
		-o stack-rnn.checkpoint=build/$@.safetensors)
	cp build/$@.safetensors plugins/neural/models/stack_rnn/trained/$*.safetensors

parity-lstm: SEED := 2
parity-lstm: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/nsr train --task parity --solver lstm --steps 1000 --seed $(SEED) \
		-o lstm.width=16 -o lstm.batch=64 -o lstm.learning_rate=0.02 -o lstm.device=cpu \
		--overwrite --out build/$@.safetensors
	$(BIN)/nsr certify --task parity --solver lstm --strategy round-states \
		-o lstm.checkpoint=build/$@.safetensors
	cp build/$@.safetensors plugins/sequences/$@.safetensors

gnn: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/nsr train --task syllogism --solver gnn \
		-o gnn.device=cpu --out build/gnn.safetensors
	cp build/gnn.safetensors plugins/syllogism/solvers/gnn/gnn.safetensors

table: $(INSTALLED)
	$(BIN)/python -m nsr.plugins.boolean.logic.minimize.table_builder

$(BASIC): EXTRAS :=
$(INSTALLED): EXTRAS := [dev]
$(BASIC) $(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("nsr needs Python 3.11 or later; try make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.$(EXTRAS)'
	touch $(BASIC) $@
