PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
# The tests run side by side, so each keeps to one core.
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1

.PHONY: run serve ui install test test-quick test-system lint pictures

run: $(INSTALLED)
	@$(BIN)/recourse run

serve: $(INSTALLED)
	@$(BIN)/recourse serve

ui: $(INSTALLED)
	@$(BIN)/recourse ui

install: $(INSTALLED)

test: $(INSTALLED)
	$(ONE_THREAD) $(BIN)/pytest -n 2 --dist worksteal

test-quick: $(INSTALLED)
	$(ONE_THREAD) $(BIN)/pytest -n 2 --dist worksteal -m "quick and not system"

# These need Chromium, PostgreSQL, Redis and SeaweedFS, which .ci/run installs.
test-system: $(INSTALLED)
	$(ONE_THREAD) $(BIN)/pytest -n 2 --dist worksteal -m system

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Needs Chromium.
pictures: run
	$(BIN)/python scripts/readme_pictures.py

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --constraint constraints.txt --editable ".[dev]"
	@echo "Compiling the plan search, once"
	@cd scripts && RECOURSE_CONFIG= "$(CURDIR)/$(BIN)/python" compile_search.py
	@touch $@
