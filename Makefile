# Every target sets up .venv first. PYTHON must be 3.11 or later.
CONFIG ?= configs/pdr.yaml
ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := .venv/Scripts
else
PYTHON ?= python3
BIN := .venv/bin
endif

.PHONY: run torch test test-slow lint docs bench reference

run: .venv/installed
	$(BIN)/hashbench run $(CONFIG)

# The tests of the neural methods and of `extract` skip until this has been made.
torch: .venv/dev-installed
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[torch,extract]'

test: .venv/dev-installed
	$(BIN)/pytest --numprocesses=auto --dist=worksteal

# These are the slow tests that CI runs. They check a figure in the docs, or start many commands.
test-slow: .venv/dev-installed
	HASHBENCH_TEST_SLOW=1 $(BIN)/pytest --numprocesses=auto --dist=worksteal -m in_ci

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p build/typing && ln -sfn ../.. build/typing/hashbench
	$(BIN)/mypy
	PYTHONPATH=build/typing $(BIN)/lint-imports

# This writes the reference pages from the code, and then builds the site. A warning is an error.
docs: .venv/dev-installed
	$(BIN)/python docs/generate.py
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs --doctree-dir build/doctrees . build/site
	cp build/site/README.html build/site/index.html
	@echo "Open build/site/index.html"

bench: .venv/dev-installed
	$(BIN)/python -m benchmarks $(PARTS)

reference: .venv/installed
	PATH="$(CURDIR)/$(BIN):$$PATH" results/reference/regenerate

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/dev-installed: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@ .venv/installed
