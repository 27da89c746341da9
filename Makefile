PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: run install test test-system check bench

run: install
	$(BIN)/diarisk train

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

test: install
	$(BIN)/python -m pytest -n 2 --dist loadfile --ignore tests/system $(ARGS)

# Needs PostgreSQL's server programs, Chromium and git.
test-system: install
	$(BIN)/python -m pytest tests/system $(ARGS)

check: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install benchmarks/.peers/installed
	$(BIN)/python -m benchmarks $(ARGS)

benchmarks/.peers/installed: benchmarks/peers.txt .python-version
	$(PYTHON) -m venv --clear benchmarks/.peers
	benchmarks/.peers/bin/python -m pip install --quiet --requirement benchmarks/peers.txt
	touch $@
