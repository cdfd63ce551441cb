#!/usr/bin/env bash
# Cargo's wrapper for Watchdesk's own crates. Only they steer the fuzzer, so the compiled libraries are reused.
flags=()
if [[ $CARGO_CRATE_NAME == watchdesk_* ]]; then
  flags=(-Cpasses=sancov-module -Coverflow-checks -Cdebug-assertions -Copt-level=1 -Cstrip=none)
  for option in level=4 inline-8bit-counters pc-table trace-compares; do
    flags+=("-Cllvm-args=-sanitizer-coverage-$option")
  done
fi
exec "$@" "${flags[@]}"
