PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup run test check bench fuzz lock

setup: .venv/.installed

# Everything comes from the lock file, the build back end included.
.venv/.installed: requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Nymgate needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --require-hashes --no-deps -r requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation --editable .
	@touch $@

run: setup
	$(BIN)/nymgate serve

test: setup
	$(BIN)/pytest

check: setup
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Rewrites docs/performance.md. Some sections only: make bench ONLY="overhead latency". Needs micromamba.
bench: setup
	$(BIN)/python -m benchmarks $(ONLY)

# atheris goes into a folder of its own, so that neither the lock file nor CI needs it.
.venv/atheris: | setup
	$(BIN)/python -m pip install --quiet --target $@ atheris==3.0.0

fuzz: .venv/atheris
	PYTHONPATH=$< $(BIN)/python -m fuzz

# Needs uv.
lock:
	uv pip compile pyproject.toml --quiet --extra dev --universal --python-version 3.11 \
		--generate-hashes --no-annotate --custom-compile-command "make lock" -o requirements.lock
	uv pip compile pyproject.toml --quiet --constraint requirements.lock --universal --python-version 3.11 \
		--generate-hashes --no-annotate --custom-compile-command "make lock" -o requirements-runtime.lock
