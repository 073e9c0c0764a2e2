# docs/development.md explains these. The work is done by the Python in tools/nn8_build.

PYTHON ?= python3
BOARD ?= PICO
BIN := .venv/bin

.PHONY: setup test lint demo bench firmware native clean

setup: .venv/installed
	@$(BIN)/python -m nn8_build.setup

.venv/installed: pyproject.toml
	$(PYTHON) tools/nn8_build/bootstrap.py
	@touch $@

test: setup
	$(BIN)/pytest -n 2 --dist worksteal $(PYTEST_ARGS)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

demo: setup
	@$(BIN)/python -m nn8_build.demo

bench: setup
	@$(BIN)/python -m nn8_build.bench

firmware: .venv/installed
	@$(BIN)/python -m nn8_build.firmware $(BOARD)

native: setup
	@$(BIN)/python -m nn8_build.prebuilt

clean:
	rm -rf build dist
