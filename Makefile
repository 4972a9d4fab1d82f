PYTHON ?= python3
# Each runs an installation of its own.
WORKERS ?= 2
BIN := .venv/bin
# A lock names every package. Resolving it again fails in older pips, such as Debian 12's.
LOCKED := --quiet --no-compile --no-deps --require-hashes
# Packages are compiled as they are first imported, since most of their modules never are.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: up test test-all programs lint bench faults self-host lock

# Options go in ARGS: make up ARGS="--port 9000"
up: .venv/.installed
	@exec $(BIN)/myelin up $(ARGS)

test: SELECTION := not slow
test test-all: .venv/.installed-dev
	@$(MAKE) --no-print-directory --jobs=2 lint programs
	$(BIN)/python -m pytest --numprocesses=$(WORKERS) --dist=loadfile -m "$(SELECTION)" $(ARGS)

# What the tests would otherwise install while a core stands idle.
programs: .venv/provider/.installed
	@$(BIN)/python -c "from deploy.embedded import programs as p; p.core_programs(); p.nats_server()"

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.installed-dev
	$(BIN)/python -m benchmarks $(ARGS)

# Into the installation that `myelin` is signed in to.
self-host: .venv/.installed
	@$(BIN)/python .myelin/self_host.py

# Needs root, for a file system of its own to fill.
faults: .venv/.installed-dev
	unshare --mount $(BIN)/python -m tests.faults $(ARGS)

# Needs uv. Run it after changing the dependencies in pyproject.toml.
lock:
	uv pip compile -q --universal --python-version 3.11 --generate-hashes --no-header \
		pyproject.toml -o requirements.lock
	uv pip compile -q --universal --python-version 3.11 --generate-hashes --no-header \
		--group dev --constraints requirements.lock -o requirements-dev.lock
	uv pip compile -q --universal --python-version 3.11 --generate-hashes --no-header \
		--group provider -o tests/identity/provider.lock

.venv/.installed: requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Myelin needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	@echo "Installing Myelin's Python packages into .venv"
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(BIN)/python -m pip install $(LOCKED) -r requirements.lock
	@$(BIN)/python -m pip install --quiet --no-deps --editable .
	@touch $@

.venv/.installed-dev: .venv/.installed requirements-dev.lock
	@echo "Installing the development tools into .venv"
	@$(BIN)/python -m pip install $(LOCKED) -r requirements-dev.lock
	@touch $@

# For the tests of single sign-on.
.venv/provider/.installed: tests/identity/provider.lock
	@$(BIN)/python -m venv --without-pip $(@D)
	@$(BIN)/python -m pip --python $(@D) install $(LOCKED) -r $<
	@touch $@
