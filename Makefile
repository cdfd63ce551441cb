.PHONY: run test bench lint generate setup
.NOTPARALLEL:

PYTHON = $(shell scripts/setup.sh python-path)

# Opens the window. Pass options as in `make run ARGS=--demo`.
run:
	@scripts/run.sh $(ARGS)

test: lint
	npm --prefix ui test
	cargo test --workspace --locked
	cargo build --workspace --locked
	"$(PYTHON)" -m pytest tests/e2e --numprocesses 3 --dist loadfile $(ARGS)

# The figures in docs/performance.md. `make bench ARGS=--help` lists the parts and options.
bench: setup
	cargo build --release --workspace --locked
	PYTHONPATH=tests/e2e "$(PYTHON)" benchmarks/run.py $(ARGS)

lint: setup
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	npm --prefix ui run check
	"$(PYTHON)" -m ruff check
	"$(PYTHON)" -m ruff format --check

# Rewrites the TypeScript types and the JSON Schema from the Rust types.
generate:
	@scripts/setup.sh compiler desktop
	WATCHDESK_GENERATE=1 cargo test --workspace --test model generated

setup:
	@scripts/setup.sh compiler desktop test-tools ui mcp python
