.PHONY: demo test lint bench setup

# Mesa prints an error that is none where this is unset.
export XDG_RUNTIME_DIR ?= /nonexistent
LINTERS := target/linters

demo: setup
	cargo run --release --locked -- demo

test: lint
	cargo test --locked

lint: setup $(LINTERS)/installed
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	$(LINTERS)/bin/ruff check
	$(LINTERS)/bin/ruff format --check
	$(LINTERS)/bin/mypy --strict --ignore-missing-imports --cache-dir $(LINTERS)/cache scripts benches

bench: setup
	cargo bench --locked

setup:
	@scripts/setup.sh

$(LINTERS)/installed: scripts/linters.txt
	@scripts/setup.sh linters
	@echo "Installing ruff and mypy into $(LINTERS)"
	python3 -m venv $(LINTERS)
	$(LINTERS)/bin/pip install --quiet --disable-pip-version-check -r $<
	touch $@
