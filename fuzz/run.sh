#!/usr/bin/env bash
# Usage: run.sh [SECONDS [TARGET...]]. The corpus, and any input that fails, are kept in the target folder.
set -euo pipefail
cd "$(dirname "$0")/.."
seconds=${1:-600}
targets=("${@:2}")
[ ${#targets[@]} -gt 0 ] || targets=(import otlp mask query)
built=${CARGO_TARGET_DIR:-target}

RUSTC_WORKSPACE_WRAPPER=$PWD/fuzz/instrument.sh \
  cargo build --release --workspace --locked --features watchdesk-fuzz/libfuzzer --bin watchdesk-fuzz

# Commits are synced, which is far quicker in memory.
TMPDIR=$(mktemp -d -p /dev/shm 2>/dev/null || mktemp -d)
export TMPDIR
trap 'rm -rf "$TMPDIR"' EXIT

for target in "${targets[@]}"; do
  corpus=$built/fuzz/$target
  mkdir -p "$corpus"
  case $target in
    import)
      split -l 1 tests/fixtures/executions.jsonl "$corpus/run-"
      gzip -c tests/fixtures/executions.jsonl >"$corpus/all.gz"
      cp tests/fixtures/{wexa,saved}/* tests/fixtures/senders/tempo-batches.json tests/fixtures/otlp/langfuse-sdk.{json,pb} "$corpus"
      longest=8192
      ;;
    otlp) cp tests/fixtures/otlp/* "$corpus" && longest=40000 ;;
    mask) split -l 3 tests/fixtures/detector-corpus.txt "$corpus/text-" && longest=1024 ;;
    query) grep -o '`[^`]*`' docs/queries.md | tr -d '`' | split -l 1 - "$corpus/query-" && longest=2048 ;;
    *) echo "there is no target $target" >&2 && exit 2 ;;
  esac
  WATCHDESK_FUZZ=$target "$built/release/watchdesk-fuzz" "$corpus" -dict=fuzz/words.dict -max_len="$longest" \
    -max_total_time="$seconds" -timeout=10 -print_final_stats=1 -artifact_prefix="$corpus-"
done
