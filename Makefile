PYTHON ?= python3
VENV ?= .venv

.PHONY: demo test lint

demo: $(VENV)/installed
	$(VENV)/bin/prepablate demo

# The solver's tests go first: they compile it, which the other tests' processes then need not.
test: $(VENV)/installed-dev
	$(VENV)/bin/pytest --numprocesses auto --dist loadfile tests/engine/learners/linear
	$(VENV)/bin/pytest --numprocesses auto --dist worksteal --ignore tests/engine/learners/linear

lint: $(VENV)/installed-dev
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy

$(VENV)/bin/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(VENV)/bin/pip
	$(VENV)/bin/pip install --quiet --editable .
	touch $@

$(VENV)/installed-dev: pyproject.toml | $(VENV)/bin/pip
	$(VENV)/bin/pip install --quiet --editable '.[dev]'
	touch $@ $(VENV)/installed
