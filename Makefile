PYTHON ?= $(shell command -v python3.15 || echo python3)
BIN := .venv/bin
LOCK := requirements.lock
# uv does not read pip's configuration, so it is given pip's index and the system's certificates.
PIP_INDEX = $(or $(UV_DEFAULT_INDEX),$(PIP_INDEX_URL),$(shell $(BIN)/pip config get global.index-url 2>/dev/null))
UV = $(if $(PIP_INDEX),UV_DEFAULT_INDEX='$(PIP_INDEX)') $(BIN)/uv --system-certs
INSTALL = $(UV) pip install --quiet --python .venv --constraints $(LOCK) --build-constraints $(LOCK)
# Unlike pip, uv compiles no bytecode, so Python must be allowed to cache it on first import.
unexport PYTHONDONTWRITEBYTECODE

CHECK_PYTHON := -c 'import os, sys, sysconfig as c; sys.exit(sys.version_info < (3, 15) or not os.path.isdir(c.get_path("purelib")))'
IS_VENV_OUTDATED := $(shell $(BIN)/python $(CHECK_PYTHON) 2>/dev/null || echo yes)
HAS_GPU := $(shell { nvidia-smi -L | grep ^GPU || [ "$$(uname -sm)" = "Darwin arm64" ]; } >/dev/null 2>&1 && echo yes)

.PHONY: run test install install-torch browser lock FORCE

run: install
	$(BIN)/rte app

test: install .venv/.dev browser
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy
	$(BIN)/pytest

# The neural models are downloaded on first use, so that the app opens sooner.
# Meanwhile a second core compiles the bytecode that the app imports.
install: .venv/.installed $(if $(HAS_GPU),.venv/.torch)
	@$(BIN)/python -c 'import spacy, streamlit.web.cli, rte.api.prediction, rte.ui.layout' 2>/dev/null &
	$(BIN)/rte setup --system lexical

install-torch: .venv/.torch

browser: .venv/.dev
	@command -v chromium || command -v chromium-browser || $(BIN)/playwright install chromium \
		|| echo "Chromium could not be installed, so the browser tests will be SKIPPED."

lock: .venv/.created
	@$(UV) pip compile pyproject.toml --quiet --python .venv --universal --all-extras --group installer --upgrade \
		--no-annotate --custom-compile-command "make lock" --output-file $(LOCK)

.venv/.created: $(if $(IS_VENV_OUTDATED),FORCE)
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 15) or sys.exit("Python 3.15 is required, but $(PYTHON) is "\
		+ sys.version.split()[0] + ". Install it, or run: make PYTHON=/path/to/python3.15")'
	$(PYTHON) -m venv $(if $(IS_VENV_OUTDATED),--clear) .venv
	$(BIN)/pip install --quiet --constraint $(LOCK) uv
	@touch $@

.venv/.installed: .venv/.created pyproject.toml $(LOCK)
	@echo "Installing the packages in $(LOCK)."
	@$(INSTALL) --editable ".[neural-cpu,cluster]"
	@touch $@

# The default Linux build of PyTorch includes 5 GB of CUDA libraries. Without a GPU, the CPU build is tried first.
.venv/.torch: .venv/.installed
	@echo "Installing PyTorch and transformers."
	@$(if $(HAS_GPU),,UV_HTTP_RETRIES=0 $(INSTALL) --torch-backend cpu torch 2>/dev/null || true)
	@$(INSTALL) --editable ".[neural]"
	@touch $@

.venv/.dev: .venv/.torch
	@echo "Installing the development tools."
	@$(INSTALL) --editable ".[dev]"
	@touch $@
