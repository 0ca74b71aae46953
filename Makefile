PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint benchmarks reference

demo: .venv/.base
	@$(BIN)/landshift demo

test: .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/.dev
	$(BIN)/python -m benchmarks

reference: .venv/.dev
	$(BIN)/python -m tests.docs.reference

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.base: EXTRAS :=
.venv/.dev: EXTRAS := [all,dev]
.venv/.base .venv/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable ".$(EXTRAS)"
	$(BIN)/python -m compileall -q src
	touch $@
