PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench

demo: .venv/.test
	$(BIN)/kildall opt examples/mixed.mlir -p sccp

test: .venv/.test
	$(BIN)/pytest -n auto $(PYTEST_FLAGS)

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/basedpyright

bench: .venv/.test
	$(BIN)/python benchmarks/run.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

# Installs the project with the extra of that name. As pip does for a wheel, it compiles the source.
.venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[$*]"
	$(BIN)/python -m compileall -q cli dataflow ir lattices plugins solvers
	touch $@
