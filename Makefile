PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check
TORCH := torch==2.13.0

# The tests start many processes, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test soak lint lock

install: .venv/installed

demo: install
	$(BIN)/frontdesk demo

# Three at once on two cores, as the end-to-end tests mostly wait.
test: install
	tests/with-postgres $(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder -m 'not soak' $(ARGS)

# The short chaos runs, and a thousand turns with a hostile model.
soak: install
	tests/with-postgres $(BIN)/pytest -n 2 --dist loadfile -m soak $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pins what is installed now. Run it after changing the dependencies in pyproject.toml.
lock:
	$(PIP) freeze --exclude-editable --exclude torch > constraints.txt

# On Linux the default torch is a CUDA build of several GB, so a CPU build is looked for first.
.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "Frontdesk needs Python 3.11 or newer. Name one: make PYTHON=python3.12")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	if [ "$$(uname)" = Linux ]; then \
		$(PIP) install -q --no-deps --no-index $(TORCH) 2>/dev/null \
		|| $(PIP) install -q --no-deps --index-url https://download.pytorch.org/whl/cpu $(TORCH) \
		|| echo "Found no CPU build of torch, so the default one is used."; \
	fi
	$(PIP) install -q -c constraints.txt -e '.[dev]'
	$(BIN)/python -c 'from knowledge.models.embedding import download_models; download_models()'
	touch $@
