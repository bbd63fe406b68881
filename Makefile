PYTHON ?= python3
CORES ?= all
WORKERS ?= 2
BIN := .venv/bin
LOWEST := build/lowest

.PHONY: demo check test lowest lint docs setup

demo: setup
	$(BIN)/snakemake --cores $(CORES) --use-conda --quiet rules --configfile presets/demo.yaml

test: setup
	$(BIN)/pytest --numprocesses $(WORKERS) --dist worksteal

check: lint
	$(BIN)/pytest --numprocesses $(WORKERS) --dist worksteal --quiet -m "not slow"

# The lowest versions are worked out apart from the tools, since Snakemake's reports would raise them.
lowest: .venv/installed
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip compile --quiet --python $(LOWEST) --resolution lowest-direct pyproject.toml >$(LOWEST)/versions.txt
	$(BIN)/uv pip install --quiet --python $(LOWEST) --overrides $(LOWEST)/versions.txt --editable '.[dev]'
	$(LOWEST)/bin/pytest --numprocesses $(WORKERS) --dist worksteal --quiet -m "not slow"

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

docs: .venv/installed
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict

setup: .venv/installed
	@$(BIN)/python -m manyview.engines.conda .conda

# Debian's Python can make a venv but not put pip in it, unless python3-venv is installed.
.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "manyview needs Python 3.11 or newer. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv || ($(PYTHON) -m venv --without-pip .venv && $(PYTHON) -m pip --python $(BIN)/python install pip)
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@
