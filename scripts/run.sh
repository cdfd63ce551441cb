#!/usr/bin/env bash
# Builds Watchdesk and opens its window with the given options. Without a display, lists the demo instead.
set -euo pipefail
cd "$(dirname "$0")/.."

if [ "$(uname -s)" = Linux ] && [ -z "${DISPLAY:-}${WAYLAND_DISPLAY:-}" ]; then
  echo "There is no display, so the window cannot open. Showing the demo's executions on the command line." >&2
  scripts/setup.sh compiler
  exec cargo run --release --locked --package watchdesk-cli -- --demo list
fi

scripts/setup.sh compiler desktop ui
cargo build --release --locked --workspace
# Started directly: `cargo run --package` would resolve other features and build again.
exec "${CARGO_TARGET_DIR:-target}/release/watchdesk-desktop" "$@"
