PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test check

demo: .venv/core
	$(BIN)/shannoncode report corpora/english.txt --model corpora/source.py.txt

test: .venv/test
	$(BIN)/python -m pytest -q -n auto

check: .venv/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/core: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/test: .venv/core
	$(BIN)/python -m pip install -q -e ".[test]"
	touch $@
