.PHONY: run test package server-package bench kill-test soak fuzz release-fixture screenshots lint generate word-lists prices setup
.NOTPARALLEL:

PYTHON = $(shell scripts/setup.sh python-path)
DEB = packaging/deb.sh "$${CARGO_TARGET_DIR:-target}/release" "$${CARGO_TARGET_DIR:-target}/package"
# Programs and tests in one go, so that they share their libraries' features and nothing is compiled twice.
BUILD = cargo build --workspace --locked --bins --tests

# Opens the window. Pass options as in `make run ARGS=--demo`.
run:
	@scripts/run.sh $(ARGS)

test: lint
	npm --prefix ui test
	$(BUILD)
	cargo test --workspace --locked
	"$(PYTHON)" -m pytest tests/e2e --numprocesses 4 --dist loadfile $(ARGS)

# Makes both packages, and prints the path of the desktop's. That of the server's goes to stderr.
package:
	@scripts/setup.sh compiler desktop ui packaging
	cargo build --release --workspace --locked
	@$(DEB) server >&2
	@$(DEB)

# Makes the server's package alone, which takes no WebKit, and prints its path.
server-package:
	@scripts/setup.sh compiler ui packaging
	cargo build --release --package watchdesk-cli --locked
	@$(DEB) server

# The figures in docs/performance.md. `make bench ARGS=--help` lists the parts and options.
bench: setup
	cargo build --release --workspace --locked
	PYTHONPATH=tests/e2e "$(PYTHON)" benchmarks/run.py $(ARGS)

# Kills `serve`, and then cuts the power, at 100 seeded moments each. `make kill-test ARGS="--moments 20 --seed 2"` picks others.
kill-test: setup
	$(BUILD)
	PYTHONPATH=tests/e2e "$(PYTHON)" -m support.killing $(ARGS)
	PYTHONPATH=tests/e2e "$(PYTHON)" -m support.power_cut $(ARGS)

# Half an hour of heavy use on a database of over 1 GB. `make soak ARGS=--help` lists the options.
soak: setup
	cargo build --release --workspace --locked
	PYTHONPATH=tests/e2e "$(PYTHON)" -m support.soak $(ARGS)

# Fuzzes four targets for ten minutes each. `make fuzz ARGS="60 query"` picks the seconds and the targets.
fuzz:
	@scripts/setup.sh compiler desktop
	fuzz/run.sh $(ARGS)

# Writes the data directory that every later release must open. A released one never changes.
release-fixture: setup
	$(BUILD)
	PYTHONPATH=tests/e2e "$(PYTHON)" -m support.release_fixture

# Pictures every screen into the target folder, and renews those in the manual.
screenshots: setup
	$(BUILD)
	PYTHONPATH=tests/e2e "$(PYTHON)" -m support.tour "$${CARGO_TARGET_DIR:-target}/screenshots"

lint: setup
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	npm --prefix ui run check
	"$(PYTHON)" -m ruff check
	"$(PYTHON)" -m ruff format --check

# Rewrites the TypeScript types, the client and the JSON Schema from the Rust types.
generate:
	@scripts/setup.sh compiler desktop
	WATCHDESK_GENERATE=1 cargo test --workspace --test api generated

# Rewrites the lists of names, places and ordinary words from the packages that NOTICES.md credits.
word-lists: export REQUIREMENTS = scripts/word-lists-requirements.txt
word-lists:
	@scripts/setup.sh peer
	"$$(scripts/setup.sh python-path)" scripts/word_lists.py

# Rewrites the shipped price table. To get newer prices, raise the version in the requirements first.
prices: export REQUIREMENTS = scripts/prices-requirements.txt
prices:
	@scripts/setup.sh peer
	"$$(scripts/setup.sh python-path)" scripts/prices.py

setup:
	@scripts/setup.sh compiler desktop packaging test-tools ui agents python
