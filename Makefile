# Needs only python3 and make: uv finds or fetches the Python that .python-version names.
# DATA names a folder that already holds the real cities.
PYTHON ?= $(shell cat .python-version)
DATA ?= $(RAILNB_DATA)
export RAILNB_DATA := $(if $(DATA),$(abspath $(DATA)))
UV := .uv/bin/uv
BIN := .venv/bin
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
READY := .venv/.ready

.PHONY: book audit test test-browser test-peers test-oldest lint verify verify-audit expected lab bench bytecode

book: $(READY)
	$(BIN)/railnb build -o _build/book

audit: $(READY)
	$(BIN)/railnb audit -o _build/audit

test: bytecode
	$(ONE_THREAD) $(BIN)/pytest -n auto --dist loadgroup

test-browser: $(READY)
	$(BIN)/pytest -n auto tests/browser/test_pages.py

test-peers: .peers/.railnb
	.peers/bin/pytest tests/models/test_peers.py

test-oldest: | $(UV)
	$(UV) venv --quiet --clear --python $(PYTHON) .oldest
	$(UV) pip install --quiet --python .oldest --resolution lowest-direct -e . --group dev
	$(ONE_THREAD) .oldest/bin/pytest -n auto --dist loadgroup

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

verify: book
	$(BIN)/railnb verify _build/book data/expected/book

verify-audit: audit
	$(BIN)/railnb verify _build/audit data/expected/audit

expected: book audit
	$(BIN)/railnb audit --city hangzhou --city guadalajara -o _build/audit-part
	$(BIN)/python scripts/expected.py

lab: $(READY)
	$(UV) run --frozen --extra lab jupyter lab --FileContentsManager.preferred_dir=notebooks

bench: bytecode .peers/.ready
	$(BIN)/python -m benchmarks.run $(ONLY)

# As in an installed wheel, so that no kernel or command starts by compiling railnb.
bytecode: $(READY)
	$(BIN)/python -m compileall -q railnb

$(UV):
	python3 -m venv .uv
	.uv/bin/pip install --quiet "uv==0.14.1"

$(READY): pyproject.toml uv.lock .python-version | $(UV)
	$(UV) sync --quiet --frozen --compile-bytecode --python $(PYTHON)
	touch $@

.peers/.railnb: benchmarks/peers.txt pyproject.toml | $(UV)
	$(UV) venv --quiet --clear --python $(PYTHON) .peers
	$(UV) pip install --quiet --python .peers -c $< -e . statsforecast pytest
	touch $@

.peers/.ready: benchmarks/peers.txt .peers/.railnb
	$(UV) pip install --quiet --python .peers --compile-bytecode -r $<
	touch $@
