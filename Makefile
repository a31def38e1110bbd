PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= python$(PYTHON_VERSION)
BUILD ?= .
BIN := .venv/bin
READY := .venv/ready
PIP := $(BIN)/python -m pip install --quiet --constraint requirements.lock
# Notebooks run side by side, so each gets one thread.
ONE_THREAD := OMP_NUM_THREADS=1
PYTEST := $(ONE_THREAD) $(BIN)/python -m pytest --numprocesses 2

# Notebooks run in book/, so a relative folder is made absolute first.
define absolute
ifneq ($$(filter-out /% ~%,$$(firstword $$($1))),)
override $1 := $$(CURDIR)/$$($1)
export $1
endif
endef
$(foreach name,AVLIB_CORPUS AVLIB_CACHE AVLIB_DATA AVLIB_HELD_OUT AVLIB_MODELS,$(eval $(call absolute,$(name))))

.PHONY: book test test-units test-notebooks test-settings test-browser lint lab exercises grid prepare record bench lock clean

book: prepare
	$(ONE_THREAD) $(BIN)/jupyter-book build --warningiserror --nitpick --path-output "$(BUILD)" .

test: test-units test-notebooks test-settings test-browser

test-units: $(READY)
	$(PYTEST) --dist loadfile tests --ignore tests/browser --ignore tests/chapters

test-notebooks: prepare
	$(PYTEST) --dist loadscope --nbval-lax --nbval-current-env book/*.ipynb book/assignments/*.ipynb

test-settings: prepare
	$(PYTEST) tests/chapters

ifeq ($(CHROMIUM)$(shell command -v chromium),)
test-browser:
	@echo "Skipped the browser tests: there is no chromium on the PATH, and CHROMIUM names none."
else
test-browser: book
	$(PYTEST) tests/browser
endif

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

lab: exercises
	$(BIN)/jupyter lab exercises/welcome.ipynb

exercises: $(READY)
	$(BIN)/python scripts/write_exercises.py

grid prepare: $(READY)
	$(BIN)/python -m avlib $@

record: prepare .venv/record
	$(ONE_THREAD) $(BIN)/python scripts/record.py

bench: prepare .venv/peers
	$(BIN)/python -m benchmarks $(PARTS)

lock:
	uv pip compile pyproject.toml --all-extras --universal --python-version $(PYTHON_VERSION) --upgrade \
		--no-header --no-annotate --quiet --output-file requirements.lock

clean:
	rm -rf _build

.venv/pyvenv.cfg: .python-version
	$(PYTHON) -m venv --clear .venv

$(READY): .venv/pyvenv.cfg pyproject.toml requirements.lock
	$(PIP) --editable '.[book,test]'
	$(PIP) pesq || echo "pesq did not install, so the book leaves PESQ out."
	touch $@

.venv/peers: $(READY)
	$(PIP) --editable '.[peers]'
	touch $@

.venv/record: .venv/peers
	$(PIP) --editable '.[record]'
	touch $@
