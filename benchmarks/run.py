"""Measures release builds of Watchdesk, and stops at any wrong answer. Linux only. `make bench` runs this."""

import argparse
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import copies
import gate
import housekeeping
import idle
import inbox_delay
import ingest
import large
import limits
import masking
import million
import team
import waiting
from labelled.texts import PARTS as TEXTS
from measuring import Bench
from support.programs import ROOT

PARTS: dict[str, Callable[[Bench, argparse.Namespace], None]] = {
    "ingest": lambda bench, options: ingest.run(bench, options.peers),
    "million": lambda bench, options: million.run(bench, round(1_000_000 * options.scale)),
    "large": lambda bench, options: large.run(bench, options.scale),
    "limits": lambda bench, options: limits.run(bench, options.scale, options.only),
    "copies": lambda bench, options: copies.run(bench, options.scale),
    "housekeeping": lambda bench, options: housekeeping.run(bench, options.scale),
    "idle": lambda bench, _: idle.run(bench),
    "inbox": lambda bench, options: inbox_delay.run(bench, options.scale),
    "gate": lambda bench, options: gate.run(bench, options.scale),
    "waiting": lambda bench, options: waiting.run(bench, options.scale),
    "team": lambda bench, options: team.run(bench, options.scale),
    "masking": lambda bench, options: masking.run(bench, options.texts, options.mistakes),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    release = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release"
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--peers", action="store_true", help="also install and measure MLflow and Phoenix")
    parser.add_argument("--scale", type=float, default=1, help="the share of the sizes and trials, from 0.05 to 1")
    parser.add_argument("--only", default="", metavar="PATTERN", help="of the limits, try those with such a name")
    parser.add_argument("--texts", choices=TEXTS, default="tuning", help="the part of the labelled set to mask")
    parser.add_argument("--mistakes", action="store_true", help="list what masking missed, and its false hits")
    parser.add_argument("--binaries", type=Path, default=release, help="the folder of the two programs")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {', '.join(sorted(unknown))}")
    if not 0.05 <= options.scale <= 1:
        parser.error("the scale must be from 0.05 to 1")
    for name in options.parts or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[name](Bench(options.binaries.resolve(), Path(folder)), options)


if __name__ == "__main__":
    main()
