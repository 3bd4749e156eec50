PYTHON ?= python3
BIN := .venv/bin
CONFIG := $(or $(DRIFTMAP_CONFIG),driftmap.yaml)

# Exported, so that a value reaches `driftmap init` as typed and is never read as shell code.
export URL MODEL KEY_ENV SYSTEM_PROMPT
# Many containers set this, and every process that we start would then compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run demo test lint bench docs lock install

run: install
	@if [ ! -e "$(CONFIG)" ]; then \
		$(BIN)/driftmap init $${URL:+--url "$$URL"} $${MODEL:+--model "$$MODEL"} \
			$${KEY_ENV:+--key-env "$$KEY_ENV"} $${SYSTEM_PROMPT:+--system-prompt "$$SYSTEM_PROMPT"} \
		&& if [ -n "$$SYSTEM_PROMPT" ] && [ ! -e "$(dir $(CONFIG))chats.jsonl" ]; then \
			$(BIN)/driftmap conversations draft "$${MODEL:-sample}" --out "$(dir $(CONFIG))chats.jsonl"; \
		fi; \
	elif [ -n "$$URL$$MODEL$$KEY_ENV$$SYSTEM_PROMPT" ]; then \
		echo "$(CONFIG) exists, so it is used as it is; edit or delete it to change the bot." >&2; \
	fi
	@exec $(BIN)/driftmap up

demo: install
	@exec $(BIN)/driftmap demo

test: install
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	$(BIN)/python -m benchmarks.proxy $(ARGS)

docs: install
	$(BIN)/python -m docs.generate

# Needs uv. The image's lock is held to the versions that the tests run on.
COMPILE := uv pip compile pyproject.toml --universal --python-version 3.11 --generate-hashes \
	--no-header --no-annotate --quiet
lock:
	$(COMPILE) --all-extras --group dev --output-file requirements.lock
	$(COMPILE) --extra postgres --constraint requirements.lock --output-file docker/requirements.lock

install: .venv/installed

.venv/installed: pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"driftmap needs Python 3.11 or later; name one with: make PYTHON=python3.12")'
	@echo "Installing into .venv, which takes a few minutes the first time." >&2
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --require-hashes --no-deps -r requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation --editable .
	@touch $@
