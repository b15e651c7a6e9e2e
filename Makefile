PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: book lab pdf check-site test lint notebooks lock clean

book: $(INSTALLED)
	$(BIN)/jupyter-book build book/

lab: $(INSTALLED)
	$(BIN)/jupyter-lab

# These two need Chromium: on the PATH, or named by CHROMIUM. The site is tried in Firefox too, if it is there.
pdf: book
	$(BIN)/python -m crowdworth.book.build.pdf

check-site: book
	$(BIN)/pytest site_tests

test: $(INSTALLED)
	$(BIN)/pytest tests
	$(BIN)/pytest --nbval --nbval-current-env -rfEs notebooks

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Executes the notebooks and rewrites both files of each pair. NAMES="a b" picks some.
notebooks: $(INSTALLED)
	$(BIN)/python -m crowdworth.book.build.pairs $(NAMES)

# Needs uv. Keeps the versions already locked wherever pyproject.toml allows them.
lock:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--custom-compile-command "make lock" --no-annotate --quiet -o requirements.txt
	echo "-e ." >> requirements.txt

clean:
	rm -rf _build book/notebooks results

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(INSTALLED): requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -r requirements.txt
	touch $@
