"""Soaks a window on a large database: real exporters, a gate and a person, and an admin's chores in turn."""

import argparse
import os
import tempfile
from pathlib import Path

from support.programs import ROOT
from support.soak.soaking import soak

parser = argparse.ArgumentParser(description=__doc__)
release = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release"
parser.add_argument("--minutes", type=float, default=30, help="0 only fills the database")
parser.add_argument("--size", type=float, default=1100, metavar="MB", help="what the database is filled to first")
parser.add_argument("--binaries", type=Path, default=release, help="the folder of the two programs")
parser.add_argument("--folder", type=Path, help="keeps the database and the logs there, for the next soak")
options = parser.parse_args()
with tempfile.TemporaryDirectory(prefix="watchdesk-soak-") as name:
    folder = (options.folder or Path(name)).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    if faults := soak(folder, options.binaries.resolve(), options.minutes, options.size):
        raise SystemExit("\n".join(["The soak failed:", *faults]))
