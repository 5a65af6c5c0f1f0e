PYTHON36 ?= python3.6
PYTHON311 ?= python3.11
BIN := .venv/bin
READY := .venv/.installed
# Each worker imports TensorFlow, and keeps a file's tests together so that they share fixtures.
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: demo test test-slow faults lint docs notebooks wheel reference bench growth install constraints

demo: $(READY)
	$(BIN)/lcr-tf demo

test: $(READY)
	$(PYTEST) -m "not slow"

test-slow: $(READY)
	$(PYTEST) -m slow

faults: $(READY)
	LCR_TF_TEST_FAULTS=20 $(BIN)/pytest tests/fault_injection

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(READY)
	$(BIN)/sphinx-build --quiet --fresh-env --fail-on-warning docs/api build/api

notebooks: $(READY)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[notebooks]"
	$(BIN)/jupyter lab notebooks

wheel:
	.ci/wheel

# Run the original tools, store what they say, and hold our code to it.
reference: $(READY) build/tensorflow1/.installed build/addons/.installed
	build/tensorflow1/bin/python reference/nadam.py tests/reference/nadam.json
	build/addons/bin/python reference/metrics.py tests/reference/metrics.json
	$(BIN)/pytest tests/reference

bench: $(READY)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[bench]"
	$(BIN)/python benchmarks/src_predict.py
	$(BIN)/python benchmarks/hyperspectral_speed.py
	$(BIN)/python benchmarks/aerial_speed.py
	$(BIN)/python benchmarks/training_step.py

growth: $(READY)
	$(BIN)/python benchmarks/growth.py

install: $(READY)

# Pin the latest release of each library, for Linux, Windows and macOS. It needs uv.
constraints:
	uv pip compile pyproject.toml --all-extras --universal --python-version $$(cat .python-version) \
		--upgrade --no-annotate --custom-compile-command "make constraints" \
		--quiet --output-file constraints.txt

# An environment that another Python release made cannot be upgraded in place.
.venv/.python-version: .python-version
	@python="$$(tools/find-python)" && "$$python" -m venv --clear .venv
	cp $< $@

$(READY): .venv/.python-version pyproject.toml constraints.txt
	$(BIN)/python -m pip install --constraint constraints.txt --editable ".[dev]"
	touch $@

build/tensorflow1/.installed: reference/tensorflow1.txt
	$(PYTHON36) -m venv $(@D)
	$(@D)/bin/python -m pip install pip==21.3.1
	$(@D)/bin/python -m pip install --requirement $<
	touch $@

build/addons/.installed: reference/addons.txt
	$(PYTHON311) -m venv $(@D)
	$(@D)/bin/python -m pip install --requirement $<
	touch $@
